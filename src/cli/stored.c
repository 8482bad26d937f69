/* The commands that read the database: runs, show, query and plot timeline. */
#include "cli/cli.h"
#include "report/results.h"
#include "report/timeline.h"
#include "store/query.h"
#include "store/store.h"

static CsStore *open_store(CsCli *cli, const GOptionEntry *options, GError **error)
{
    if (!cs_cli_parse(cli, options, error))
        return NULL;
    cs_cli_use_scopes(cli, 0);
    if (!g_file_test(cli->database, G_FILE_TEST_EXISTS))
        cs_warn(cli->warnings, "%s does not exist yet; `collsim simulate` makes it", cli->database);
    return cs_store_open(cli->database, error);
}

static GPtrArray *load_runs(CsCli *cli, const GOptionEntry *options, gboolean with_timeline, GError **error)
{
    static const char *const latest[] = {"last", NULL};
    g_autoptr(CsStore) store = open_store(cli, options, error);
    if (!store)
        return NULL;
    g_autoptr(GPtrArray) results = cs_results_new();
    for (const char *const *run = cli->arguments[0] ? (const char *const *)cli->arguments : latest; *run; run++)
        if (!cs_store_load(store, *run, with_timeline, results, error))
            return NULL;
    return g_steal_pointer(&results);
}

static gboolean run_runs(CsCli *cli, GError **error)
{
    g_autoptr(CsStore) store = open_store(cli, NULL, error);
    g_autoptr(GPtrArray) results = store ? cs_store_list(store, error) : NULL;
    if (results)
        cs_report_result_list(cli->out, results, cli->format);
    return results != NULL;
}

static gboolean run_show(CsCli *cli, GError **error)
{
    g_autoptr(GPtrArray) results = load_runs(cli, NULL, FALSE, error);
    if (results)
        cs_report_results(cli->out, results, cli->format, TRUE);
    return results != NULL;
}

static gboolean run_query(CsCli *cli, GError **error)
{
    g_autoptr(CsStore) store = open_store(cli, NULL, error);
    g_autoptr(CsTable) table = store ? cs_query_run(store, cli->arguments[0], NULL, error) : NULL;
    if (table)
        cs_render(cli->out, table, cli->format);
    return table != NULL;
}

static gboolean run_timeline(CsCli *cli, GError **error)
{
    char *output = NULL;
    const GOptionEntry options[] = {CS_PICTURE_OPTION(&output), {0}};
    g_autoptr(GPtrArray) results = load_runs(cli, options, TRUE, error);
    return results && cs_cli_require(output, "-o FILE", error) && cs_plot_timeline(results, output, error);
}

const CsCommand cs_runs_command = {"runs", "", "List the stored runs", "collsim runs", 0, 0, run_runs};
const CsCommand cs_show_command = {
    "show", "[RUN]", "Explain a stored run: an id, a name, or last", "collsim show last", 0, 1, run_show};
const CsCommand cs_query_command = {
    "query", "SQL",    "Read the database with SQL", "collsim query 'SELECT schedule, step_time_us FROM runs'", 1,
    1,       run_query};
const CsCommand cs_plot_timeline_command = {"plot timeline",
                                            "[RUN...] -o FILE",
                                            "Draw stored runs' timelines on one axis",
                                            "collsim plot timeline last -o overlap.svg",
                                            0,
                                            -1,
                                            run_timeline};
