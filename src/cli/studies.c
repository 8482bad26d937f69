#include "cli/studies.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR = 24, QUIET_US = 300000, MOST_JOBS = 4096 };

static void draw_bar(CsCliStudy *study)
{
    const CsProgress *progress = &study->progress;
    gint64 elapsed_us = g_get_monotonic_time() - study->started_us;
    if (!study->terminal || elapsed_us < QUIET_US)
        return;
    g_autoptr(GString) line = g_string_new("[");
    for (int i = 0; i < BAR; i++)
        g_string_append_c(line, i < BAR * progress->done / progress->total ? '#' : '.');
    g_string_append_printf(line, "] %d of %d", progress->done, progress->total);
    int simulated = progress->done - progress->reused - progress->invalid;
    if (progress->invalid)
        g_string_append_printf(line, ", %d invalid", progress->invalid);
    if (study->signal) {
        g_string_append(line, ", stopping");
    } else if (simulated) {
        gint64 left = elapsed_us / simulated * (progress->total - progress->done) / G_USEC_PER_SEC + 1;
        g_string_append_printf(line, ", %" G_GINT64_FORMAT ":%02d left", left / 60, (int)(left % 60));
    }
    fprintf(stderr, "\r%s\033[K", line->str);
    study->drawn = TRUE;
}

/* The signals are blocked in every thread, and picked up here. After the first, another ends the process at once. */
static void watch_signals(CsCliStudy *study)
{
    static const int stoppers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&study->signals);
    for (gsize i = 0; i < G_N_ELEMENTS(stoppers); i++) {
        struct sigaction action;
        if (!sigaction(stoppers[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&study->signals, stoppers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &study->signals, NULL);
}

static gboolean report(const CsProgress *progress, gpointer data)
{
    CsCliStudy *study = data;
    if (!study->started_us) {
        study->started_us = g_get_monotonic_time();
        watch_signals(study);
    }
    study->progress = *progress;
    int caught = study->signal ? 0 : sigtimedwait(&study->signals, NULL, &(struct timespec){0});
    if (caught > 0) {
        study->signal = caught;
        pthread_sigmask(SIG_UNBLOCK, &study->signals, NULL);
    }
    draw_bar(study);
    return !study->signal;
}

CsRunner *cs_cli_study_begin(CsCli *cli, CsCliStudy *study, GError **error)
{
    CsRunnerSpec *spec = &study->spec;
    g_auto(GStrv) environment = g_get_environ();
    if ((study->name && !cs_store_check_name(study->name, error)) ||
        !cs_share_find(study->share, environment, &spec->share, error))
        return NULL;
    spec->jobs = cs_share_threads(spec->share);
    if (!cs_cli_read_count(study->jobs, "--jobs", &spec->jobs, error))
        return NULL;
    spec->jobs = MIN(spec->jobs, MOST_JOBS);
    spec->database = cli->no_store ? NULL : cli->database;
    spec->report = report;
    spec->data = study;
    study->terminal = isatty(STDERR_FILENO) && spec->share.count == 1 && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return cs_runner_new(spec, error);
}

gboolean cs_cli_study_end(CsCliStudy *study, gboolean ok, GError **error)
{
    const CsRunnerSpec *spec = &study->spec;
    if (study->drawn)
        fputs("\r\033[K", stderr);
    if (study->started_us)
        pthread_sigmask(SIG_UNBLOCK, &study->signals, NULL);
    if (ok && study->signal)
        return cs_fail_as(error, 128 + study->signal, "stopped after %d of %d points%s", study->progress.done,
                          study->progress.total, spec->database ? ", which are stored; the same command resumes" : "");
    if (ok && spec->share.count > 1 && spec->database && study->progress.done) {
        g_autofree char *path = cs_share_database(spec->share, spec->database);
        fprintf(stderr, "collsim: share %d/%d is in %s; `collsim merge` joins the shares\n", spec->share.index,
                spec->share.count, path);
    }
    return ok;
}
