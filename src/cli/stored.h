/* What the commands that read the database share. */
#pragma once

#include "cli/cli.h"
#include "store/store.h"

/* Parses the command line, and opens the database. */
CsStore *cs_cli_open_store(CsCli *cli, const GOptionEntry *options, GError **error);

/* The one RUN that was given, or else `last`. */
static inline const char *cs_cli_run(const CsCli *cli)
{
    return cli->arguments[0] ? cli->arguments[0] : "last";
}
