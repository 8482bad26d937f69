/* What the commands share. A command parses its arguments, calls the library, and leaves its output in `out`. */
#pragma once

#include "base/settings.h"
#include "report/render.h"

typedef struct CsCli CsCli;

typedef struct {
    const char *name; /* one word, or two */
    const char *arguments, *summary, *example;
    int least, most; /* positional arguments; -1 for any number */
    gboolean (*run)(CsCli *cli, GError **error);
} CsCommand;

struct CsCli {
    const CsCommand *command;
    GStrv words;     /* the command line from the command's last word on */
    GStrv arguments; /* the positional ones, after parsing */
    GPtrArray *settings, *warnings;
    CsFormat format;
    char *database;
    gboolean no_store;
    GString *out;
    GPtrArray *owned; /* the values of the command's own options */
};

/* An option that takes text. The value stays NULL unless it is given, and belongs to the CsCli. */
#define CS_OPTION(name, letter, target, help, value)                                                                   \
    {                                                                                                                  \
        name, letter, 0, G_OPTION_ARG_FILENAME, target, help, value                                                    \
    }
#define CS_SWITCH(name, target, help)                                                                                  \
    {                                                                                                                  \
        name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL                                                              \
    }
#define CS_TOPOLOGY_OPTION(target)                                                                                     \
    CS_OPTION("topology", 't', target, "The cluster: a YAML file, or a name from `collsim topology list`", "T")
#define CS_ESTIMATOR_OPTION(target)                                                                                    \
    CS_OPTION("estimator", 0, target, "fitted (the default), nccl, inductor-2.9 or inductor-2.14", "E")

#define CS_LIMIT_OPTION(target)                                                                                        \
    CS_OPTION("memory-limit", 0, target, "What must fit on a GPU (default: its memory)", "SIZE")
#define CS_PICTURE_OPTION(target) CS_OPTION("output", 'o', target, "The picture: .png, .svg, .pdf or .gp", "FILE")

/* Parses the common options and `options`, which ends with a zeroed entry and may be NULL. */
gboolean cs_cli_parse(CsCli *cli, const GOptionEntry *options, GError **error);

/* An error unless the option was given. */
gboolean cs_cli_require(const char *value, const char *option, GError **error);

/* Leaves `value` alone if `text` is NULL. */
gboolean cs_cli_read_count(const char *text, const char *option, int *value, GError **error);

/* Warns of --set keys outside the scopes that the command reads, a bit for each CsScope. */
void cs_cli_use_scopes(CsCli *cli, guint scopes);

/* Names the option before an error that is set, and yields FALSE. */
gboolean cs_cli_blame(const char *option, GError **error);
