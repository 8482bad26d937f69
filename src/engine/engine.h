/* The discrete-event engine: runs a job in one order.
 *
 * A task starts when its stream is free and its predecessors have ended; communication also follows the compute
 * stream's task before it in the order. The other forms of program differ as program.h says, and do not use the order.
 * A transfer begins once all its ranks have started it. A run costs O(n log n) in
 * the simulated tasks, plus what sharing.h says, and the same input gives the same times. */
#pragma once

#include "engine/job.h"
#include "program/order.h"

typedef struct {
    const CsJob *job;
    const CsOrder *order;
    gint64 makespan;
    gint64 *start, *end; /* by slot; CS_NONE if it never happened. A wait starts when it is over */
    gint64 *begun;       /* by transfer: when its last rank arrived */
    CsLists *before;     /* by role: all that holds a task back, the streams' orders included */
    int *behind;         /* of an unordered program, by slot: the task that it queued behind, or CS_NONE */
    int own_lists;       /* how many of `before` are the run's to free */
} CsRun;

/* A run that cannot finish is a CS_ERROR_DEADLOCK that says who waits for what. The arguments must outlive the run. */
CsRun *cs_engine_run(const CsJob *job, const CsOrder *order, GError **error);
void cs_run_free(CsRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsRun, cs_run_free)
