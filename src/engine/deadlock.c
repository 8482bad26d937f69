#include "engine/deadlock.h"

enum { MOST_LINES = 12 };

/* The first communication in a class's order that has started and will never end. */
static const CsTask *stuck_task(const CsRun *run, int class)
{
    const CsJob *job = run->job;
    CS_EACH (task, cs_order_span(run->order, cs_fold_class(job->fold, class)->role))
        if (run->start[job->first_slot[class] + task] != CS_NONE && run->end[job->first_slot[class] + task] == CS_NONE)
            return cs_role_task(cs_job_role(job, class), task);
    return NULL;
}

static gboolean describe_transfer(const CsRun *run, const CsTransfer *transfer, GString *out)
{
    const CsJob *job = run->job;
    const CsRoute *route = cs_fold_route(job->fold, transfer->route);
    int ends[2] = {CS_NONE, CS_NONE}; /* one that never came, and one that waits */
    for (int i = (int)route->ends->len - 1; i >= 0; i--) {
        int slot = job->first_slot[cs_route_end(route, i)->class] + cs_job_transfer_task(job, transfer, i);
        ends[run->start[slot] != CS_NONE] = i;
    }
    if (ends[0] == CS_NONE || ends[1] == CS_NONE)
        return FALSE;
    const CsRouteEnd *absent = cs_route_end(route, ends[0]), *waiting = cs_route_end(route, ends[1]);
    const CsTask *theirs = cs_role_task(cs_job_role(job, absent->class), cs_job_transfer_task(job, transfer, ends[0]));
    const CsTask *ours = cs_role_task(cs_job_role(job, waiting->class), cs_job_transfer_task(job, transfer, ends[1]));
    const CsTask *stuck = stuck_task(run, absent->class);
    g_string_append_printf(out, "\n  rank %d waits in \"%s\" (%s", waiting->rank, ours->name, ours->op);
    if (route->group != CS_NONE)
        g_string_append_printf(out, " on group %s", cs_program_group(job->program, route->group)->name);
    g_string_append_printf(out, ") for rank %d, which never reaches \"%s\"", absent->rank, theirs->name);
    if (stuck)
        g_string_append_printf(out, ": it waits in \"%s\"", stuck->name);
    return TRUE;
}

void cs_deadlock_report(const CsRun *run, GError **error)
{
    if (!error)
        return;
    g_autoptr(GString) out = g_string_new("deadlock:");
    int lines = 0;
    for (guint i = 0; i < run->job->transfers->len && lines < MOST_LINES; i++)
        lines += describe_transfer(run, cs_job_transfer(run->job, (int)i), out);
    if (lines == MOST_LINES)
        g_string_append(out, "\n  ...");
    g_set_error_literal(error, CS_ERROR, CS_ERROR_DEADLOCK, out->str);
}
