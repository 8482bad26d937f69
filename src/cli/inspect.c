#include "base/names.h"
#include "cli/cli.h"
#include "report/inspection.h"
#include "report/recording.h"

static gboolean run(CsCli *cli, GError **error)
{
    char *topology = NULL, *after = NULL, *estimator = NULL;
    const GOptionEntry options[] = {
        CS_TOPOLOGY_OPTION(&topology),
        CS_OPTION("after", 0, &after, "List the ops after a pass: shard, fuse, reinplace or lower", "PASS"),
        CS_ESTIMATOR_OPTION(&estimator),
        {0},
    };
    int pass = CS_PASS_LOWER;
    if (!cs_cli_parse(cli, options, error) || (after && !cs_names_parse(cs_pass_names, after, "pass", &pass, error)))
        return FALSE;
    cs_cli_use_scopes(cli, 1U << CS_SCOPE_TOPOLOGY | 1U << CS_SCOPE_WORKLOAD);
    CsScenarioSpec spec = {
        (const char *const *)cli->arguments, topology, estimator, NULL, cli->settings, cli->warnings};
    g_autoptr(CsScenario) scenario = cs_scenario_load(&spec, error);
    if (!scenario)
        return FALSE;
    if (scenario->workload->trace) {
        if (after)
            cs_warn(cli->warnings, "--after has no effect on a trace, which goes through no pass");
        g_autoptr(CsRecording) recording = cs_recording_new(scenario, error);
        if (recording)
            cs_report_recording(cli->out, recording, cli->format);
        return recording != NULL;
    }
    CsPassContext context = cs_scenario_pass_context(scenario);
    g_autoptr(CsGraph) graph = cs_passes_preview(scenario->workload->graph, &context, (CsPass)pass, error);
    return graph && cs_report_graph(cli->out, graph, &context, cli->format, after != NULL, error);
}

const CsCommand cs_inspect_command = {"inspect",
                                      "WORKLOAD...",
                                      "Show a workload's collectives, FLOPs and ops, or where a trace's time went",
                                      "collsim inspect fsdp-mlp --after lower",
                                      1,
                                      -1,
                                      run};
