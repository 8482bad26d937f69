#include <string.h>

#include "base/names.h"
#include "base/units.h"
#include "cli/studies.h"
#include "report/sweeps.h"
#include "study/study_file.h"

/* The flags win over the file. */
static void lay_under(CsCli *cli, CsStudyFile *file, CsCliStudy *study)
{
    CsScenarioSpec *base = &study->spec.base;
    base->workloads = (const char *const *)file->workloads;
    base->topology = base->topology ? base->topology : file->topology;
    base->estimator = base->estimator ? base->estimator : file->estimator;
    base->memory_limit = base->memory_limit ? base->memory_limit : file->memory_limit;
    study->name = study->name ? study->name : (char *)file->name;
    study->spec.schedule = study->spec.schedule ? study->spec.schedule : file->schedule;
    g_ptr_array_extend_and_steal(file->settings, g_steal_pointer(&cli->settings));
    base->settings = file->settings;
}

/* Several schedules are an axis. */
static gboolean read_schedules(CsSweep *sweep, CsRunnerSpec *spec, GError **error)
{
    if (!spec->schedule)
        return TRUE;
    g_auto(GStrv) names = g_strsplit(spec->schedule, ",", -1);
    int index;
    for (char **name = names; *name; name++)
        if (!cs_schedule_parse(*name, &index, error))
            return FALSE;
    if (g_strv_length(names) < 2 || cs_sweep_find(sweep, "schedule"))
        return TRUE;
    g_autofree char *axis = g_strconcat("schedule=", g_steal_pointer(&spec->schedule), NULL);
    return cs_sweep_parse(sweep, axis, error);
}

static void warn_of_overruled(const CsSweep *sweep, const CsRunnerSpec *spec)
{
    const CsScenarioSpec *base = &spec->base;
    const char *given[] = {base->workloads[0], base->topology, spec->schedule, base->estimator, base->memory_limit};
    for (gsize i = 0; i < G_N_ELEMENTS(given); i++)
        if (given[i] && cs_sweep_find(sweep, cs_runner_keys[i]))
            cs_warn(base->warnings, "the %s %s has no effect, since %s is varied", cs_runner_keys[i], given[i],
                    cs_runner_keys[i]);
    for (guint i = 0; i < base->settings->len; i++) {
        const char *text = ((const CsSetting *)g_ptr_array_index(base->settings, i))->text;
        g_autofree char *key = g_strndup(text, strcspn(text, "="));
        if (cs_sweep_find(sweep, key))
            cs_warn(base->warnings, "--set %s has no effect, since %s is varied", text, key);
    }
}

static gboolean check_file(const char *path, GError **error)
{
    return !path || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR) ||
           cs_fail(error, "%s: a sweep reads its inputs for each point, so they must be files, not pipes", path);
}

static gboolean check_sweep(const CsSweep *sweep, const CsScenarioSpec *base, GError **error)
{
    if (!base->workloads[0] && !cs_sweep_find(sweep, "workload"))
        return cs_fail(error, "a workload is needed, or a study file that names one; see collsim sweep --help");
    if (!sweep->axes->len)
        return cs_fail(error, "nothing is varied: add --vary KEY=A,B,..., as in --vary topology.nodes=1,2,4");
    for (const char *const *workload = base->workloads; *workload; workload++)
        if (!check_file(*workload, error))
            return FALSE;
    return check_file(base->topology, error);
}

/* A share may well hold only invalid points, and its failure would make the launcher end the others. */
static gboolean check_outcome(const CsStudy *study, CsShare share, GError **error)
{
    for (guint i = 0; i < study->points->len; i++)
        if (cs_study_point(study, i)->result)
            return TRUE;
    if (share.count > 1)
        return TRUE;
    const GError *first = cs_study_point(study, 0)->problem;
    return cs_fail_as(error, first->code, "no point is valid; the first: %s", first->message);
}

static gboolean run_sweep(CsCli *cli, const CsSweep *sweep, CsCliStudy *options, GError **error)
{
    g_autoptr(CsRunner) runner = cs_cli_study_begin(cli, options, error);
    g_autoptr(CsStudy) study = runner ? cs_sweep_start(sweep, runner, options->spec.share, options->name, error) : NULL;
    if (!study)
        return FALSE;
    /* What was finished is printed even if it could not be stored. */
    gboolean ok = cs_cli_study_end(options, cs_runner_evaluate(runner, study, error), error);
    cs_report_study(cli->out, study, cli->format, cli->warnings);
    return ok && check_outcome(study, options->spec.share, error);
}

static gboolean run(CsCli *cli, GError **error)
{
    char *topology = NULL, *schedule = NULL, *limit = NULL, *estimator = NULL;
    g_auto(GStrv) axes = NULL;
    CsCliStudy study = {0};
    const GOptionEntry options[] = {
        CS_TOPOLOGY_OPTION(&topology),
        {"vary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &axes,
         "A --set key, or workload, topology, schedule, estimator or memory_limit, and its values: A,B,... or a YAML "
         "list. A..B doubles, A..B:STEP adds, A..B:xN multiplies",
         "KEY=VALUES"},
        CS_OPTION("schedule", 0, &schedule, "One or more schedules, as for simulate", "S,..."),
        CS_LIMIT_OPTION(&limit),
        CS_ESTIMATOR_OPTION(&estimator),
        CS_STUDY_OPTIONS(&study),
        {0},
    };
    if (!cs_cli_parse(cli, options, error))
        return FALSE;
    study.spec.base =
        (CsScenarioSpec){(const char *const *)cli->arguments, topology, estimator, limit, cli->settings, cli->warnings};
    study.spec.schedule = schedule;
    g_autoptr(CsSweep) sweep = cs_sweep_new();
    g_autoptr(CsStudyFile) file = NULL;
    if (cli->arguments[0] && cs_study_file_recognises(cli->arguments[0])) {
        if (cli->arguments[1])
            return cs_fail(error, "unexpected argument \"%s\" after the study %s", cli->arguments[1],
                           cli->arguments[0]);
        file = cs_study_file_load(cli->arguments[0], sweep, error);
        if (!file)
            return FALSE;
        lay_under(cli, file, &study);
    }
    for (char **axis = axes; axis && *axis; axis++)
        if (!cs_sweep_parse(sweep, *axis, error))
            return FALSE;
    if (!read_schedules(sweep, &study.spec, error) || !check_sweep(sweep, &study.spec.base, error))
        return FALSE;
    warn_of_overruled(sweep, &study.spec);
    return run_sweep(cli, sweep, &study, error) || (file && cs_study_file_blame(file, error));
}

const CsCommand cs_sweep_command = {"sweep",
                                    "WORKLOAD... --topology T --vary KEY=VALUES... | STUDY.yaml",
                                    "Simulate every combination of some keys' values, on all cores",
                                    "collsim sweep fsdp-mlp --topology dgx-h100 --vary topology.nodes=1..16 "
                                    "--vary schedule=program,best",
                                    0,
                                    -1,
                                    run};
