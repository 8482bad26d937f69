#include "engine/exposure.h"

#include "base/heap.h"
#include "engine/intervals.h"

/* Gives each call, in the order of their starts, what is not yet covered of its time. Then they all cover theirs. */
static void share_out(CsExposure *exposure, CsHeap *calls, const gint64 *end, GArray *covered, GArray *talking)
{
    guint first = talking->len;
    for (gint64 claimed = 0; calls->length;) {
        CsHeapItem call = cs_heap_pop(calls);
        gint64 from = MAX(claimed, call.key);
        exposure->by_task[call.index] = cs_intervals_uncovered(covered, from, end[call.index], NULL);
        exposure->exposed_ns += exposure->by_task[call.index];
        cs_intervals_add(talking, from, end[call.index]);
        claimed = MAX(claimed, end[call.index]);
    }
    if (talking->len > first)
        g_array_append_vals(covered, &g_array_index(talking, CsInterval, first), talking->len - first);
}

CsExposure cs_exposure_new(const CsRun *run, int class)
{
    const CsJob *job = run->job;
    const gint64 *start = run->start + job->first_slot[class], *end = run->end + job->first_slot[class];
    CsSpan order = cs_order_span(run->order, cs_fold_class(job->fold, class)->role);
    g_autoptr(GArray) covered = cs_intervals_new();
    g_autoptr(GArray) waiting = cs_intervals_new();
    g_autoptr(GArray) talking = cs_intervals_new();
    g_auto(CsHeap) collectives = {0};
    g_auto(CsHeap) messages = {0};
    CS_EACH (task, order) {
        int transfer = job->transfer_of[job->first_slot[class] + task];
        if (transfer == CS_NONE) {
            if (cs_role_task(cs_job_role(job, class), task)->activity == CS_ACTIVITY_KERNEL)
                cs_intervals_add(covered, start[task], end[task]);
            continue;
        }
        gboolean collective = cs_role_task(cs_job_role(job, class), task)->kind == CS_TASK_COLLECTIVE;
        cs_intervals_add(waiting, start[task], run->begun[transfer]);
        cs_heap_push(collective ? &collectives : &messages, start[task], task);
    }
    CsExposure exposure = {.compute_ns = cs_intervals_merge(covered),
                           .peer_wait_ns = cs_intervals_merge(waiting),
                           .by_task = g_new0(gint64, order.length + 1)};
    share_out(&exposure, &collectives, end, covered, talking);
    if (messages.length) {
        cs_intervals_merge(covered);
        share_out(&exposure, &messages, end, covered, talking);
    }
    exposure.comm_ns = cs_intervals_merge(talking);
    return exposure;
}

void cs_exposure_clear(CsExposure *exposure)
{
    g_clear_pointer(&exposure->by_task, g_free);
}
