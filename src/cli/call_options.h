/* The options that describe a collective call on a group, for `estimate` and `plot bandwidth`. */
#pragma once

#include "cli/cli.h"
#include "cost/estimator.h"

typedef struct {
    CsTopology *topology;
    CsCostModel *model;
    const CsCommunicator *comm;
    CsCall call;
    GArray *sizes;
} CsCallOptions;

/* Parses the command line, with the command's own option `extra`. The collective is the first argument, if any. */
gboolean cs_call_options_parse(CsCallOptions *options, CsCli *cli, GOptionEntry extra, GError **error);
void cs_call_options_clear(CsCallOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsCallOptions, cs_call_options_clear)
