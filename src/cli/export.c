#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/graph_export.h"
#include "report/perfetto.h"
#include "study/scenario.h"

/* Of a batch, the fastest run that fits. */
static CsScenario *repeat_run(CsCli *cli, GPtrArray *results, const CsSummary **run, GError **error)
{
    g_autoptr(CsStore) store = cs_store_open(cli->database, error);
    if (!store || !cs_store_load(store, cli->arguments[0], FALSE, results, error))
        return NULL;
    const CsResult *best = cs_results_best(results);
    g_autoptr(GArray) inputs = cs_store_load_inputs(store, best->summary.id, best->arena, error);
    *run = &best->summary;
    cs_cli_use_scopes(cli, 0);
    return inputs ? cs_scenario_repeat(*run, inputs, cli->warnings, error) : NULL;
}

/* What both exports start from: a stored run made again, or a new one. */
typedef struct {
    char *output;
    CsScenario *scenario;
    int schedule;
    CsExecution execution;
} Export;

static void export_clear(Export *export)
{
    cs_execution_clear(&export->execution);
    g_clear_pointer(&export->scenario, cs_scenario_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static gboolean prepare(CsCli *cli, const char *usual_schedule, Export *export, GError **error)
{
    char *topology = NULL, *name = NULL, *limit = NULL, *estimator = NULL;
    g_autofree char *help = g_strdup_printf("The schedule (default: the run's own, or else %s)", usual_schedule);
    const GOptionEntry options[] = {
        CS_OPTION("output", 'o', &export->output, "The file to write", "FILE"),
        CS_TOPOLOGY_OPTION(&topology),
        CS_OPTION("schedule", 0, &name, help, "S"),
        CS_LIMIT_OPTION(&limit),
        CS_ESTIMATOR_OPTION(&estimator),
        {0},
    };
    if (!cs_cli_parse(cli, options, error) || !cs_cli_require(export->output, "-o FILE", error) ||
        !cs_text_check_writable(export->output, error))
        return FALSE;
    const char *first = cli->arguments[0];
    gboolean is_workload = topology || strchr(first, '/') || cs_trace_format_of(first) != CS_TRACE_NONE;
    if (!is_workload && (limit || estimator || cli->arguments[1]))
        return cs_fail(error, "a stored run is exported as it was; to export a workload, add --topology");
    CsScenarioSpec spec = {
        (const char *const *)cli->arguments, topology, estimator, limit, cli->settings, cli->warnings};
    g_autoptr(GPtrArray) results = cs_results_new();
    const CsSummary *stored = NULL;
    export->scenario = is_workload ? cs_scenario_new(&spec, error) : repeat_run(cli, results, &stored, error);
    const char *usual = stored && stored->schedule ? stored->schedule : usual_schedule;
    if (!export->scenario || !cs_schedule_parse(name ? name : usual, &export->schedule, error) ||
        !cs_scenario_execute(export->scenario, export->schedule, &export->execution, error))
        return FALSE;
    if (stored && !name && stored->makespan_ns != export->execution.run->makespan)
        cs_warn(cli->warnings, "the run took %s when it was stored; collsim or its tables have changed since",
                cs_units_time(stored->makespan_ns).text);
    return TRUE;
}

static gboolean run_schedule(CsCli *cli, GError **error)
{
    g_auto(Export) export = {0};
    if (!prepare(cli, "best", &export, error))
        return FALSE;
    if (export.scenario->workload->trace)
        return cs_fail(error, "a trace has no tensors to make a graph file of; `export perfetto` writes its run");
    g_autofree char *description =
        g_strdup_printf("The %s schedule, which takes %s on %s%s", cs_schedule_names[export.schedule],
                        cs_units_time(export.execution.run->makespan).text, export.scenario->topology->name,
                        export.scenario->interference ? "" : " with simulation.interference=false");
    g_autofree char *text = cs_export_schedule(export.execution.schedule, description);
    return cs_text_save(export.output, text, strlen(text), error);
}

static gboolean run_perfetto(CsCli *cli, GError **error)
{
    g_auto(Export) export = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    if (!prepare(cli, "program", &export, error))
        return FALSE;
    cs_perfetto_write(text, export.execution.run, !export.scenario->assumed, cli->warnings);
    return cs_text_save(export.output, text->str, text->len, error);
}

const CsCommand cs_export_schedule_command = {"export schedule",
                                              "RUN | WORKLOAD... --topology T",
                                              "Write a schedule's order and buckets as a graph file",
                                              "collsim export schedule last -o scheduled.yaml",
                                              1,
                                              -1,
                                              run_schedule};

const CsCommand cs_export_perfetto_command = {"export perfetto",
                                              "RUN | WORKLOAD... --topology T",
                                              "Write a run as a Chrome trace, with dependency arrows and memory",
                                              "collsim export perfetto last -o run.json",
                                              1,
                                              -1,
                                              run_perfetto};
