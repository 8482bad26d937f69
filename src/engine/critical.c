#include "engine/critical.h"

static CsPair last_to_end(const CsRun *run)
{
    for (int class = 0; class < cs_job_classes(run->job); class ++)
        for (int task = cs_role_length(cs_job_role(run->job, class)) - 1; task >= 0; task--)
            if (run->end[run->job->first_slot[class] + task] == run->makespan)
                return (CsPair){class, task};
    return (CsPair){0, CS_NONE};
}

static CsPair last_to_arrive(const CsRun *run, CsPair at)
{
    const CsJob *job = run->job;
    int slot = job->first_slot[at.from] + at.to, index = job->transfer_of[slot];
    if (index == CS_NONE || run->start[slot] == run->begun[index])
        return at;
    const CsTransfer *transfer = cs_job_transfer(job, index);
    const CsRoute *route = cs_fold_route(job->fold, transfer->route);
    for (int end = (int)route->ends->len - 1; end >= 0; end--) {
        CsPair peer = {cs_route_end(route, end)->class, cs_job_transfer_task(job, transfer, end)};
        if (run->start[job->first_slot[peer.from] + peer.to] == run->begun[index])
            at = peer;
    }
    return at;
}

GArray *cs_critical_path(const CsRun *run)
{
    const CsJob *job = run->job;
    g_autofree CsLists *before = g_new0(CsLists, run->order->roles);
    for (int role = 0; role < run->order->roles; role++)
        before[role] = cs_lists_backward(cs_order_span(run->order, role).length, g_ptr_array_index(run->edges, role));
    g_autoptr(GArray) backwards = cs_pairs_new();
    for (CsPair at = last_to_end(run); at.to != CS_NONE;) {
        at = last_to_arrive(run, at);
        g_array_append_val(backwards, at);
        const CsRole *role = cs_job_role(job, at.from);
        int first = job->first_slot[at.from], cause = CS_NONE;
        /* On a tie, compute is the cause: speeding up the communication alone would gain nothing. */
        CS_EACH (task, cs_lists_get(&before[cs_fold_class(job->fold, at.from)->role], at.to))
            if (run->end[first + task] == run->start[first + at.to] &&
                (cause == CS_NONE || !cs_task_is_async(cs_role_task(role, task))))
                cause = task;
        at.to = cause;
    }
    for (int role = 0; role < run->order->roles; role++)
        cs_lists_clear(&before[role]);
    GArray *path = cs_pairs_new();
    for (guint i = backwards->len; i-- > 0;)
        g_array_append_val(path, g_array_index(backwards, CsPair, i));
    return path;
}
