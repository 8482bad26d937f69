/* calibrate run: starts collsim-bench, under a launcher or alone, and fits what it writes. */
#include <gio/gio.h>
#include <string.h>
#include <unistd.h>

#include "cli/measurement_options.h"

#define BENCH "collsim-bench"
#define USE_LOGS "`collsim calibrate fit` needs no GPU, and reads nccl-tests logs or " BENCH "'s output from elsewhere"

enum { STATUS_USAGE = 2, STATUS_NO_GPU = 4, STATUS_NOT_LOADED = 127 };

/* $COLLSIM_BENCH, else the one beside this program, else the one on the path. */
static char *find_bench(GError **error)
{
    const char *given = g_getenv("COLLSIM_BENCH");
    if (given && *given)
        return g_strdup(given);
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    g_autofree char *beside = g_build_filename(folder, BENCH, NULL);
    char *path = g_find_program_in_path(g_file_test(beside, G_FILE_TEST_IS_EXECUTABLE) ? beside : BENCH);
    if (!path)
        cs_fail_as(error, CS_ERROR_SYSTEM,
                   "cannot measure a GPU without " BENCH ", which is built only where CUDA and NCCL "
                   "are found; if it is elsewhere, set COLLSIM_BENCH. " USE_LOGS);
    return path;
}

/* OUT.jsonl for OUT.yaml. */
static char *name_measurements(const char *output)
{
    gboolean yaml = g_str_has_suffix(output, ".yaml") || g_str_has_suffix(output, ".yml");
    return g_strdup_printf("%.*s.jsonl", (int)(yaml ? (gsize)(strrchr(output, '.') - output) : strlen(output)), output);
}

/* The launcher's words are split as a shell would, but no shell runs. */
static GPtrArray *build_command(const char *launcher, const char *path, char *const *options, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) cause = NULL;
    if (launcher && launcher[strspn(launcher, " ")] && !g_shell_parse_argv(launcher, NULL, &words, &cause)) {
        cs_fail(error, "--launcher: %s", cause->message);
        return NULL;
    }
    char *bench = find_bench(error);
    if (!bench)
        return NULL;
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; word && *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
    g_ptr_array_add(command, bench);
    g_ptr_array_add(command, g_strdup("-o"));
    g_ptr_array_add(command, g_canonicalize_filename(path, NULL));
    for (options += !g_strcmp0(*options, "--"); *options; options++)
        g_ptr_array_add(command, g_strdup(*options));
    g_ptr_array_add(command, NULL);
    return command;
}

/* All that the job prints is progress, unless it only prints its plan. */
static gboolean launch(const GPtrArray *command, const char *path, gboolean dry_run, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    if (!dry_run)
        g_subprocess_launcher_take_stdout_fd(launcher, dup(STDERR_FILENO));
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSubprocess) job = g_subprocess_launcher_spawnv(launcher, (const char *const *)command->pdata, &cause);
    if (!job || !g_subprocess_wait(job, NULL, &cause))
        return cs_fail_as(error, CS_ERROR_SYSTEM, "cannot start the measurement: %s", cause->message);
    int status =
        g_subprocess_get_if_exited(job) ? g_subprocess_get_exit_status(job) : 128 + g_subprocess_get_term_sig(job);
    if (!status)
        return TRUE;
    if (status == STATUS_NO_GPU)
        return cs_fail_as(error, CS_ERROR_SYSTEM, "there is no GPU, or no driver, to measure. " USE_LOGS);
    if (status == STATUS_NOT_LOADED)
        return cs_fail_as(error, CS_ERROR_SYSTEM, BENCH " or a GPU library that it needs was not found. " USE_LOGS);
    if (status == STATUS_USAGE)
        return cs_fail(error, "the measurement was refused, for the reason above");
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return cs_fail_as(error, CS_ERROR_SYSTEM, "the job failed with status %d before it measured a GPU. " USE_LOGS,
                          status);
    return cs_fail_as(error, CS_ERROR_SYSTEM,
                      "the job failed with status %d. The same command resumes it, and `collsim "
                      "calibrate fit` fits what %s holds so far",
                      status, path);
}

static gboolean run(CsCli *cli, GError **error)
{
    char *output = NULL, *launcher = NULL;
    gboolean dry_run = FALSE;
    g_auto(CsMeasurementOptions) options = {0};
    const GOptionEntry entries[] = {
        CS_TOPOLOGY_OPTION(&options.topology_name),
        CS_CALIBRATED_OPTION(&output),
        CS_OPTION("launcher", 0, &launcher, "What starts a process for each GPU, such as 'srun -N 2 ...'", "WORDS"),
        CS_SWITCH("dry-run", &dry_run, "Print the plan, and measure nothing"),
        {0},
    };
    if (!cs_cli_parse(cli, entries, error) || !cs_measurement_options_load_topology(&options, cli, error) ||
        !cs_measurement_options_check_fit(&options, cli, output, error))
        return FALSE;
    g_autofree char *path = name_measurements(output);
    for (char **option = cli->arguments; *option; option++) {
        if (g_str_has_prefix(*option, "-o") || g_str_has_prefix(*option, "--o"))
            return cs_fail(error, "%s cannot go to " BENCH ": its output is %s, beside OUT.yaml", *option, path);
        dry_run |= !strcmp(*option, "--dry-run") || !strcmp(*option, "--help") || !strcmp(*option, "-h");
    }
    g_autoptr(GPtrArray) command = build_command(launcher, path, cli->arguments, error);
    if (!command)
        return FALSE;
    if (dry_run)
        g_ptr_array_insert(command, (int)command->len - 1, g_strdup("--dry-run"));
    return launch(command, path, dry_run, error) &&
           (dry_run || (cs_measurement_options_load(&options, cli, (char *[]){path, NULL}, error) &&
                        cs_measurement_options_fit(&options, cli, output, error)));
}

const CsCommand cs_calibrate_run_command = {
    "calibrate run",
    "--topology T -o OUT.yaml [-- BENCH-OPTION...]",
    "Measure this cluster's GPUs with collsim-bench, and fit a topology to them",
    "collsim calibrate run --topology cluster.yaml --launcher 'mpirun -n 16 --bind-to none' -o ours.yaml",
    0,
    -1,
    run};
