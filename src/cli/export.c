#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/graph_export.h"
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

static gboolean run(CsCli *cli, GError **error)
{
    char *topology = NULL, *name = NULL, *limit = NULL, *estimator = NULL, *output = NULL;
    const GOptionEntry options[] = {
        CS_OPTION("output", 'o', &output, "The graph file to write", "FILE"),
        CS_TOPOLOGY_OPTION(&topology),
        CS_OPTION("schedule", 0, &name, "The schedule (default: the run's own, or else best)", "S"),
        CS_LIMIT_OPTION(&limit),
        CS_ESTIMATOR_OPTION(&estimator),
        {0},
    };
    if (!cs_cli_parse(cli, options, error) || !cs_cli_require(output, "-o FILE", error) ||
        !cs_text_check_writable(output, error))
        return FALSE;
    if (!topology && (limit || estimator || cli->arguments[1]))
        return cs_fail(error, "a stored run is exported as it was; to export a workload, add --topology");
    CsScenarioSpec spec = {
        (const char *const *)cli->arguments, topology, estimator, limit, cli->settings, cli->warnings};
    g_autoptr(GPtrArray) results = cs_results_new();
    const CsSummary *stored = NULL;
    g_autoptr(CsScenario) scenario =
        topology ? cs_scenario_new(&spec, error) : repeat_run(cli, results, &stored, error);
    int index;
    if (!scenario || !cs_schedule_parse(name                         ? name
                                        : stored && stored->schedule ? stored->schedule
                                                                     : "best",
                                        &index, error))
        return FALSE;
    if (scenario->workload->trace)
        return cs_fail(error, "a trace has no tensors to make a graph file of; `export perfetto` writes its run");
    g_autoptr(CsSchedule) schedule = cs_schedule_new(index, &scenario->request, error);
    g_autoptr(CsRun) simulated = schedule ? cs_engine_run(schedule->job, schedule->order, error) : NULL;
    if (!simulated)
        return FALSE;
    if (stored && !name && stored->step_ns != simulated->makespan)
        cs_warn(cli->warnings, "the run took %s when it was stored; collsim or its tables have changed since",
                cs_units_time(stored->step_ns).text);
    g_autofree char *description = g_strdup_printf(
        "The %s schedule, which takes %s on %s%s", cs_schedule_names[index], cs_units_time(simulated->makespan).text,
        scenario->topology->name, schedule->job->interference ? "" : " with simulation.interference=false");
    g_autofree char *text = cs_export_schedule(schedule, description);
    return cs_text_save(output, text, strlen(text), error);
}

const CsCommand cs_export_schedule_command = {"export schedule",
                                              "RUN | WORKLOAD... --topology T",
                                              "Write a schedule's order and buckets as a graph file",
                                              "collsim export schedule last -o scheduled.yaml",
                                              1,
                                              -1,
                                              run};
