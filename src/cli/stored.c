/* The commands that read stored runs as text: runs, show, repeat, compare and query. */
#include "cli/stored.h"

#include <string.h>

#include "report/comparison.h"
#include "report/results.h"
#include "report/sweeps.h"
#include "store/query.h"
#include "study/recall.h"

enum { MOST_COMPARED = 16 };

CsStore *cs_cli_open_store(CsCli *cli, const GOptionEntry *options, GError **error)
{
    if (!cs_cli_parse(cli, options, error))
        return NULL;
    cs_cli_use_scopes(cli, 0);
    if (!g_file_test(cli->database, G_FILE_TEST_EXISTS))
        cs_warn(cli->warnings, "%s does not exist yet; `collsim simulate` makes it", cli->database);
    return cs_store_open(cli->database, error);
}

static CsTable *list_in_full(CsStore *store, GError **error)
{
    g_autoptr(GPtrArray) results = cs_store_list(store, error);
    CsTable *table = results ? cs_table_of_records(&cs_summary_type, NULL) : NULL;
    for (guint i = 0; results && i < results->len; i++)
        cs_table_add_record(table, &cs_summary_type, &((const CsResult *)g_ptr_array_index(results, i))->summary);
    return table;
}

static gboolean run_runs(CsCli *cli, GError **error)
{
    g_autoptr(CsStore) store = cs_cli_open_store(cli, NULL, error);
    if (!store)
        return FALSE;
    g_autoptr(CsTable) table =
        cli->format == CS_FORMAT_TABLE ? cs_query_runs(store, error) : list_in_full(store, error);
    if (table)
        cs_render(cli->out, table, cli->format);
    return table != NULL;
}

/* Sets `study` if RUN stands for a sweep or a plan. */
static gboolean find_study(CsStore *store, const char *run, CsStudy **study, GError **error)
{
    CsStoreChoice choice;
    if (!cs_store_choose(store, run, &choice, error) ||
        (choice.study && !(*study = cs_store_load_study(store, run, error))))
        return FALSE;
    if (*study && !strcmp((*study)->command, "simulate"))
        g_clear_pointer(study, cs_study_free);
    return TRUE;
}

static gboolean run_show(CsCli *cli, GError **error)
{
    g_autoptr(CsStore) store = cs_cli_open_store(cli, NULL, error);
    g_autoptr(CsStudy) study = NULL;
    g_autoptr(GPtrArray) results = cs_results_new();
    if (!store || !find_study(store, cs_cli_run(cli), &study, error) ||
        (!study && !cs_store_load(store, cs_cli_run(cli), FALSE, results, error)))
        return FALSE;
    if (study)
        cs_report_study(cli->out, study, cli->format, cli->warnings);
    else
        cs_report_results(cli->out, results, cli->format, TRUE);
    return TRUE;
}

static gboolean run_repeat(CsCli *cli, GError **error)
{
    char *name = NULL;
    const GOptionEntry options[] = {CS_OPTION("name", 0, &name, "A name for the new runs", "NAME"), {0}};
    g_autoptr(CsStore) store = cs_cli_open_store(cli, options, error);
    g_autoptr(CsStudy) study = NULL;
    if (!store || (name && !cs_store_check_name(name, error)) || !find_study(store, cs_cli_run(cli), &study, error))
        return FALSE;
    if (study)
        return cs_fail(error, "\"%s\" is a %s; give one of its runs, which `collsim show %s` lists", cs_cli_run(cli),
                       study->command, cs_cli_run(cli));
    g_autoptr(CsRecall) recall =
        cs_recall_new(store, (const char *const *)cli->arguments, G_MAXUINT, cli->warnings, error);
    g_autoptr(CsScenario) scenario = NULL;
    g_autoptr(GPtrArray) results = recall ? cs_recall_repeat(recall, &scenario, error) : NULL;
    if (!results)
        return FALSE;
    for (guint i = 0; i < results->len; i++)
        ((CsResult *)g_ptr_array_index(results, i))->summary.name = name;
    gboolean stored = cli->no_store || cs_store_save(cli->database, results, scenario->inputs, error);
    cs_report_results(cli->out, results, cli->format, FALSE);
    return stored;
}

static gboolean run_compare(CsCli *cli, GError **error)
{
    g_autoptr(CsStore) store = cs_cli_open_store(cli, NULL, error);
    g_autoptr(CsRecall) recall =
        store ? cs_recall_new(store, (const char *const *)cli->arguments, MOST_COMPARED, cli->warnings, error) : NULL;
    if (!recall)
        return FALSE;
    if (recall->results->len < 2)
        return cs_fail(error, "\"%s\" is one run; name another to compare it with", cs_cli_run(cli));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < recall->results->len; i++) {
        GArray *own = cs_recall_inputs(recall, i, error);
        if (!own)
            return FALSE;
        g_ptr_array_add(inputs, own);
    }
    cs_report_comparison(cli->out, recall->results, inputs, cli->format);
    return TRUE;
}

static gboolean run_query(CsCli *cli, GError **error)
{
    g_autoptr(CsStore) store = cs_cli_open_store(cli, NULL, error);
    if (!store)
        return FALSE;
    g_autoptr(CsTable) table =
        cli->arguments[0] ? cs_query_run(store, cli->arguments[0], cli->arguments[1], error) : cs_query_list();
    if (table)
        cs_render(cli->out, table, cli->format);
    return table != NULL;
}

const CsCommand cs_runs_command = {"runs", "", "List the stored runs", "collsim runs", 0, 0, run_runs};
const CsCommand cs_show_command = {
    "show", "[RUN]", "Explain a stored run or sweep: an id, a name, or last", "collsim show last", 0, 1, run_show};
const CsCommand cs_repeat_command = {
    "repeat", "[RUN]", "Simulate a stored run again, from what was stored", "collsim repeat 7", 0, 1, run_repeat};
const CsCommand cs_compare_command = {
    "compare", "RUN RUN...", "Show how stored runs differ in input and in result", "collsim compare 7 last", 1,
    -1,        run_compare};
const CsCommand cs_query_command = {"query",
                                    "[SQL | NAME [RUN]]",
                                    "Read the database with SQL or a named query; alone, list the names",
                                    "collsim query 'SELECT schedule, step_time_us FROM runs'",
                                    0,
                                    2,
                                    run_query};
