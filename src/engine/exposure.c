#include "engine/exposure.h"

#include "base/heap.h"
#include "engine/intervals.h"

CsExposure cs_exposure_new(const CsRun *run, int class)
{
    const CsJob *job = run->job;
    const gint64 *start = run->start + job->first_slot[class], *end = run->end + job->first_slot[class];
    CsSpan order = cs_order_span(run->order, cs_fold_class(job->fold, class)->role);
    g_autoptr(GArray) computing = cs_intervals_new();
    g_autoptr(GArray) waiting = cs_intervals_new();
    g_auto(CsHeap) calls = {0};
    CS_EACH (task, order) {
        int transfer = job->transfer_of[job->first_slot[class] + task];
        if (transfer == CS_NONE) {
            cs_intervals_add(computing, start[task], end[task]);
        } else {
            cs_intervals_add(waiting, start[task], run->begun[transfer]);
            cs_heap_push(&calls, start[task], task);
        }
    }
    CsExposure exposure = {.compute_ns = cs_intervals_merge(computing),
                           .peer_wait_ns = cs_intervals_merge(waiting),
                           .by_task = g_new0(gint64, order.length + 1)};
    for (gint64 claimed = 0; calls.length;) {
        int task = cs_heap_pop(&calls).index;
        gint64 from = MAX(claimed, start[task]);
        exposure.by_task[task] = cs_intervals_uncovered(computing, from, end[task], NULL);
        exposure.exposed_ns += exposure.by_task[task];
        exposure.comm_ns += MAX(0, end[task] - from);
        claimed = MAX(claimed, end[task]);
    }
    return exposure;
}

void cs_exposure_clear(CsExposure *exposure)
{
    g_clear_pointer(&exposure->by_task, g_free);
}
