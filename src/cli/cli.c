#include "cli/cli.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/topology.h"

static gboolean check_arguments(const CsCli *cli, GError **error)
{
    const CsCommand *command = cli->command;
    int count = (int)g_strv_length(cli->arguments);
    if (count < command->least)
        return cs_fail(error, "usage: collsim %s %s\nexample: %s", command->name, command->arguments, command->example);
    return command->most < 0 || count <= command->most ||
           cs_fail(error, "unexpected argument \"%s\"; usage: collsim %s %s", cli->arguments[command->most],
                   command->name, command->arguments);
}

static const char *value_of(const GOptionEntry *options, const char *name)
{
    for (; options && options->long_name; options++)
        if (options->arg == G_OPTION_ARG_FILENAME && !strcmp(options->long_name, name))
            return *(char **)options->arg_data;
    return NULL;
}

/* No command writes over what it reads. A calibration may renew its own topology, and checks that itself. */
static gboolean check_output(const CsCli *cli, const GOptionEntry *options, GError **error)
{
    const char *output = value_of(options, "output") ? value_of(options, "output") : value_of(options, "plot");
    const char *topology = g_str_has_prefix(cli->command->name, "calibrate") ? NULL : value_of(options, "topology");
    if (!output)
        return TRUE;
    if (!strcmp(output, cli->database) || cs_text_same_file(output, cli->database))
        return cs_fail(error, "writing %s would replace the database", output);
    if (topology && cs_text_same_file(output, topology))
        return cs_fail(error, "writing %s would replace the topology", output);
    for (char **input = cli->arguments; *input; input++)
        if (cs_text_same_file(output, *input))
            return cs_fail(error, "writing %s would replace an input", output);
    return TRUE;
}

gboolean cs_cli_parse(CsCli *cli, const GOptionEntry *options, GError **error)
{
    g_auto(GStrv) assignments = NULL;
    g_autofree char *format = NULL;
    const GOptionEntry common[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assignments,
         "Change a key: topology.*, simulation.*, or else one of the workload", "KEY=VALUE"},
        CS_OPTION("format", 0, &format, "table (the default), json or csv", "F"),
        CS_OPTION("db", 0, &cli->database, "The results database (default: $COLLSIM_DB, else collsim.db)", "FILE"),
        CS_SWITCH("no-store", &cli->no_store, "Write nothing to the database"),
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &cli->arguments, NULL, cli->command->arguments},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autofree char *example = g_strdup_printf("Example:\n  %s\n", cli->command->example);
    g_option_context_set_summary(context, cli->command->summary);
    g_option_context_set_description(context, example);
    if (options)
        g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &cli->words, &cause))
        return cs_fail(error, "%s; see collsim %s --help", cause->message, cli->command->name);
    for (const GOptionEntry *option = options; option && option->long_name; option++)
        if (option->arg == G_OPTION_ARG_FILENAME)
            g_ptr_array_add(cli->owned, *(char **)option->arg_data);
    if (!cli->arguments)
        cli->arguments = g_new0(char *, 1);
    const char *usual = g_getenv("COLLSIM_DB");
    if (!cli->database)
        cli->database = g_strdup(usual && *usual ? usual : "collsim.db");
    int index = CS_FORMAT_TABLE;
    if (format && !cs_names_parse(cs_format_names, format, "format", &index, error))
        return FALSE;
    cli->format = (CsFormat)index;
    cli->settings = cs_settings_parse((const char *const *)assignments, error);
    return cli->settings && check_arguments(cli, error) && check_output(cli, options, error);
}

gboolean cs_cli_require(const char *value, const char *option, GError **error)
{
    return value || cs_fail(error, "%s is needed", option);
}

gboolean cs_cli_blame(const char *option, GError **error)
{
    g_prefix_error(error, "%s: ", option);
    return FALSE;
}

gboolean cs_cli_read_count(const char *text, const char *option, int *value, GError **error)
{
    gint64 count = *value;
    if (text && !cs_units_parse_integer(text, 1, CS_MOST_RANKS, &count, error))
        return cs_cli_blame(option, error);
    *value = (int)count;
    return TRUE;
}

void cs_cli_use_scopes(CsCli *cli, guint scopes)
{
    for (CsScope scope = CS_SCOPE_WORKLOAD; scope <= CS_SCOPE_SIMULATION; scope++)
        if (!(scopes >> scope & 1U))
            cs_settings_warn_unused(cli->settings, scope, cli->warnings);
}
