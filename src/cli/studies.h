/* What the commands that simulate many points share: their options, the progress bar, and stopping on a signal. */
#pragma once

#include <signal.h>

#include "cli/cli.h"
#include "study/runner.h"

typedef struct {
    char *jobs, *share, *name; /* the options */
    CsRunnerSpec spec;
    CsProgress progress;
    sigset_t signals;
    int signal; /* that stopped the work, or 0 */
    gboolean terminal, drawn;
    gint64 started_us;
} CsCliStudy;

#define CS_STUDY_OPTIONS(study)                                                                                        \
    CS_OPTION("name", 0, &(study)->name, "A name for the stored runs", "NAME"),                                        \
        CS_OPTION("jobs", 'j', &(study)->jobs, "Threads (default: one for each CPU of this process)", "N"),            \
        CS_OPTION("share", 0, &(study)->share, "Take share I of N, from 0 (default: as mpirun or Slurm says)", "I/N")

/* Call it once `study->spec` has its base and its schedule: it fills in the rest. */
CsRunner *cs_cli_study_begin(CsCli *cli, CsCliStudy *study, GError **error);

/* Call it after the last cs_runner_evaluate, with what that returned. It clears the bar, and makes an error of an
 * interruption, whose code is 128 and the signal's number. */
gboolean cs_cli_study_end(CsCliStudy *study, gboolean ok, GError **error);
