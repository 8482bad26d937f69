#include "cli/studies.h"
#include "report/plans.h"

static gboolean run(CsCli *cli, GError **error)
{
    char *topology = NULL, *limit = NULL, *estimator = NULL, *top = NULL;
    gboolean exhaustive = FALSE;
    CsCliStudy study = {0};
    const GOptionEntry options[] = {
        CS_TOPOLOGY_OPTION(&topology),
        CS_OPTION("top", 0, &top, "How many layouts to list (default: 5)", "N"),
        CS_SWITCH("no-prune", &exhaustive, "Simulate and store every layout; the list is the same"),
        CS_LIMIT_OPTION(&limit),
        CS_ESTIMATOR_OPTION(&estimator),
        CS_STUDY_OPTIONS(&study),
        {0},
    };
    CsPlanOptions wanted = {.top = 5};
    if (!cs_cli_parse(cli, options, error) || !cs_cli_require(topology, "--topology", error) ||
        !cs_cli_read_count(top, "--top", &wanted.top, error))
        return FALSE;
    wanted.prune = !exhaustive;
    /* The plan's own settings would be warned of as the user's, in the layouts where they do nothing. */
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    study.spec.base =
        (CsScenarioSpec){(const char *const *)cli->arguments, topology, estimator, limit, cli->settings, warnings};
    g_autoptr(CsRunner) runner = cs_cli_study_begin(cli, &study, error);
    g_auto(CsPlan) plan = {0};
    if (!runner)
        return FALSE;
    gboolean ok = cs_cli_study_end(&study, cs_plan_run(&plan, runner, &study.spec, study.name, wanted, error), error);
    for (guint i = 0; i < warnings->len; i++)
        if (!g_str_has_prefix(g_ptr_array_index(warnings, i), "--set "))
            cs_warn(cli->warnings, "%s", (const char *)g_ptr_array_index(warnings, i));
    if (plan.study)
        cs_report_plan(cli->out, &plan, cli->format, cli->warnings);
    return ok;
}

const CsCommand cs_plan_command = {
    "plan",
    "WORKLOAD --topology T",
    "Search an LLM's parallel layouts for the fastest that fit; --set pins a key",
    "collsim plan llama3-70b --topology dgx-h100 --set topology.nodes=64 --set batch.global=512",
    1,
    1,
    run};
