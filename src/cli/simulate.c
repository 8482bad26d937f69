#include "cli/cli.h"
#include "report/gnuplot.h"
#include "report/results.h"
#include "report/sensitivities.h"
#include "report/timeline.h"
#include "study/sensitivity.h"

static gboolean read_schedules(const char *text, GArray *schedules, GError **error)
{
    g_auto(GStrv) names = g_strsplit(text ? text : "program", ",", -1);
    for (char **name = names; *name; name++) {
        int index;
        if (!cs_schedule_parse(*name, &index, error))
            return FALSE;
        cs_ints_add(schedules, index);
    }
    return schedules->len || cs_fail(error, "--schedule names no schedule");
}

static GPtrArray *rank_changes(const CsScenario *scenario, const GArray *schedules, const GPtrArray *results,
                               GError **error)
{
    g_autoptr(GPtrArray) rankings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < results->len; i++) {
        const CsResult *result = g_ptr_array_index(results, i);
        GArray *rows = cs_sensitivity_rank(scenario, g_array_index(schedules, int, i), &result->summary, error);
        if (!rows)
            return NULL;
        g_ptr_array_add(rankings, rows);
    }
    return g_steal_pointer(&rankings);
}

static gboolean run(CsCli *cli, GError **error)
{
    char *topology = NULL, *schedule = NULL, *limit = NULL, *estimator = NULL, *plot = NULL, *name = NULL;
    gboolean explain = FALSE, sensitivity = FALSE;
    const GOptionEntry options[] = {
        CS_TOPOLOGY_OPTION(&topology),
        CS_OPTION("schedule", 0, &schedule,
                  "One or more of program (the default), serial, sink_waits, raise_comms, reorder_compute, "
                  "simple_overlap, best",
                  "S,..."),
        CS_LIMIT_OPTION(&limit),
        CS_ESTIMATOR_OPTION(&estimator),
        CS_OPTION("plot", 0, &plot, "Draw the timelines: .png, .svg, .pdf or .gp", "FILE"),
        CS_OPTION("name", 0, &name, "A name for the stored runs", "NAME"),
        CS_SWITCH("explain", &explain, "Explain every schedule in full"),
        CS_SWITCH("sensitivity", &sensitivity,
                  "Rank what would help most: faster links, less latency, faster GPUs, overlap"),
        {0},
    };
    g_autoptr(GArray) schedules = cs_ints_new();
    if (!cs_cli_parse(cli, options, error) || !read_schedules(schedule, schedules, error) ||
        (plot && !cs_gnuplot_check_path(plot, error)) || (name && !cs_store_check_name(name, error)) ||
        (!cli->no_store && !cs_store_check(cli->database, error)))
        return FALSE;
    CsScenarioSpec spec = {
        (const char *const *)cli->arguments, topology, estimator, limit, cli->settings, cli->warnings};
    g_autoptr(CsScenario) scenario = cs_scenario_new(&spec, error);
    if (!scenario)
        return FALSE;
    scenario->timelines = plot || (!cli->no_store && scenario->job->slots <= CS_MOST_STORED_TASKS);
    g_autoptr(GPtrArray) results = cs_scenario_simulate(scenario, cs_ints_span(schedules), error);
    g_autoptr(GPtrArray) rankings = results && sensitivity ? rank_changes(scenario, schedules, results, error) : NULL;
    if (!results || (sensitivity && !rankings))
        return FALSE;
    for (guint i = 0; i < results->len; i++)
        ((CsResult *)g_ptr_array_index(results, i))->summary.name = name;
    /* The results are printed even if they cannot be stored or drawn. */
    gboolean stored = cli->no_store || cs_store_save(cli->database, results, scenario->inputs, error);
    if (rankings)
        cs_report_sensitivities(cli->out, results, rankings, cli->format, explain);
    else
        cs_report_results(cli->out, results, cli->format, explain);
    return stored && (!plot || cs_plot_timeline(results, plot, error));
}

const CsCommand cs_simulate_command = {"simulate",
                                       "WORKLOAD... --topology T",
                                       "Simulate a step under one or more schedules, and store the runs",
                                       "collsim simulate llama3-8b --topology dgx-h100 --set topology.nodes=4 "
                                       "--schedule program,best --plot overlap.png",
                                       1,
                                       -1,
                                       run};
