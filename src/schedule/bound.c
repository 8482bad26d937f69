#include "schedule/bound.h"

#include <string.h>

#include "base/heap.h"
#include "base/sort.h"
#include "schedule/floors.h"

/* How many of a task's nearest predecessors are looked at: at most, and over all tasks together. */
enum { MOST_NEIGHBOURS = 256, NEIGHBOUR_BUDGET = 1 << 20 };

/* Finds heads, or with the edges reversed, tails. */
typedef struct {
    const CsJob *job;
    const CsFloor *floors;
    gboolean reversed;
    gint64 *heads;
    int *blockers, *arrived, *visited_by;
    GArray *ready; /* CsPair (class, task) */
    int *near;     /* these three have room for any role */
    CsKeyed *by_head;
    gint64 *clocks;
    int neighbours;
} Sweep;

static CsSpan earlier(const Sweep *sweep, const CsRole *role, int task)
{
    return cs_lists_get(sweep->reversed ? &role->after : &role->before, task);
}

/* The predecessors on one stream that cannot start before some time all run after it, one by one. */
static gint64 queue_head(Sweep *sweep, int class, int task)
{
    const CsRole *role = cs_job_role(sweep->job, class);
    int first = sweep->job->first_slot[class];
    int near = 1, loaded = 0;
    sweep->near[0] = task;
    for (int i = 0; i < near && near <= sweep->neighbours; i++) {
        CS_EACH (other, earlier(sweep, role, sweep->near[i])) {
            if (sweep->visited_by[first + other] == task)
                continue;
            sweep->visited_by[first + other] = task;
            sweep->near[near++] = other;
            if (sweep->floors[first + other].stream_ns)
                sweep->by_head[loaded++] = (CsKeyed){sweep->heads[first + other], other};
        }
    }
    cs_sort_keyed(sweep->by_head, (gsize)loaded);
    gint64 head = 0, *clocks = memset(sweep->clocks, 0, sizeof *clocks * (gsize)cs_role_streams(role));
    for (int i = 0; i < loaded; i++) {
        CsKeyed next = sweep->by_head[i];
        const CsFloor *floor = &sweep->floors[first + next.value];
        gint64 *clock = &clocks[cs_role_task(role, (int)next.value)->stream];
        *clock = MAX(*clock, next.key) + floor->stream_ns;
        clocks[CS_COMPUTE_STREAM] = MAX(clocks[CS_COMPUTE_STREAM], next.key) + floor->toll_ns;
        head = MAX(head, MAX(*clock, clocks[CS_COMPUTE_STREAM]));
    }
    return head;
}

static void release(Sweep *sweep, int class, int task, gint64 head)
{
    const CsRole *role = cs_job_role(sweep->job, class);
    int first = sweep->job->first_slot[class];
    sweep->heads[first + task] = head;
    CS_EACH (next, cs_lists_get(sweep->reversed ? &role->before : &role->after, task)) {
        sweep->heads[first + next] = MAX(sweep->heads[first + next], head + sweep->floors[first + task].path_ns);
        if (--sweep->blockers[first + next] == 0)
            cs_pairs_add(sweep->ready, class, next);
    }
}

static void visit(Sweep *sweep, int class, int task)
{
    const CsJob *job = sweep->job;
    int slot = job->first_slot[class] + task, index = job->transfer_of[slot];
    if (earlier(sweep, cs_job_role(job, class), task).length > 1 && sweep->neighbours > 1) {
        gint64 queued = queue_head(sweep, class, task);
        sweep->heads[slot] = MAX(sweep->heads[slot], queued);
    }
    if (index == CS_NONE) {
        release(sweep, class, task, sweep->heads[slot]);
        return;
    }
    const CsTransfer *transfer = cs_job_transfer(job, index);
    const CsRoute *route = cs_fold_route(job->fold, transfer->route);
    if (++sweep->arrived[index] < (int)route->ends->len)
        return;
    gint64 head = 0;
    for (int end = 0; end < (int)route->ends->len; end++)
        head = MAX(
            head,
            sweep->heads[job->first_slot[cs_route_end(route, end)->class] + cs_job_transfer_task(job, transfer, end)]);
    for (int end = 0; end < (int)route->ends->len; end++)
        release(sweep, cs_route_end(route, end)->class, cs_job_transfer_task(job, transfer, end), head);
}

static gint64 *find_heads(const CsJob *job, const CsFloor *floors, gboolean reversed)
{
    g_autofree int *blockers = cs_ints_filled(job->slots, 0), *visited_by = cs_ints_filled(job->slots, CS_NONE);
    g_autofree int *arrived = cs_ints_filled((int)job->transfers->len, 0);
    g_autoptr(GArray) ready = cs_pairs_new();
    int tasks = 1, streams = 1;
    for (int class = 0; class < cs_job_classes(job); class ++) {
        tasks = MAX(tasks, cs_role_length(cs_job_role(job, class)));
        streams = MAX(streams, cs_role_streams(cs_job_role(job, class)));
    }
    g_autofree int *near = g_new(int, tasks);
    g_autofree CsKeyed *by_head = g_new(CsKeyed, tasks);
    g_autofree gint64 *clocks = g_new(gint64, streams);
    Sweep sweep = {
        job,      floors,  reversed,   g_new0(gint64, job->slots + 1),
        blockers, arrived, visited_by, ready,
        near,     by_head, clocks,     .neighbours = MIN(MOST_NEIGHBOURS, NEIGHBOUR_BUDGET / MAX(1, job->slots))};
    for (int class = 0; class < cs_job_classes(job); class ++) {
        for (int task = 0; task < cs_role_length(cs_job_role(job, class)); task++) {
            blockers[job->first_slot[class] + task] = earlier(&sweep, cs_job_role(job, class), task).length;
            if (!blockers[job->first_slot[class] + task])
                cs_pairs_add(ready, class, task);
        }
    }
    for (guint i = 0; i < ready->len; i++)
        visit(&sweep, g_array_index(ready, CsPair, i).from, g_array_index(ready, CsPair, i).to);

    return sweep.heads;
}

/* Runs the piece with the longest tail among those whose head has come. `left` is used up. */
static gint64 jackson(CsKeyed *pieces, int count, gint64 *left, const gint64 *tails)
{
    g_auto(CsHeap) running = {0};
    gint64 now = 0, bound = 0;
    cs_sort_keyed(pieces, (gsize)count);
    for (int next = 0; next < count || running.length;) {
        if (!running.length)
            now = MAX(now, pieces[next].key);
        for (; next < count && pieces[next].key <= now; next++)
            cs_heap_push(&running, -tails[pieces[next].value], (int)pieces[next].value);
        int task = running.items[0].index;
        gint64 slice = next < count ? MIN(left[task], pieces[next].key - now) : left[task];
        now += slice;
        left[task] -= slice;
        if (!left[task]) {
            cs_heap_pop(&running);
            bound = MAX(bound, now + tails[task]);
        }
    }
    return bound;
}

static gint64 bound_streams(const CsRole *role, const CsFloor *floors, const gint64 *heads, const gint64 *tails)
{
    int tasks = cs_role_length(role);
    g_autofree gint64 *left = g_new(gint64, tasks + 1);
    g_autofree CsKeyed *pieces = g_new(CsKeyed, tasks + 1);
    g_autoptr(GArray) pairs = g_array_set_size(cs_pairs_new(), (guint)tasks);
    int count = 0;
    for (int task = 0; task < tasks; task++) {
        int stream = cs_role_task(role, task)->stream;
        g_array_index(pairs, CsPair, task) = (CsPair){stream, task};
        left[task] = stream == CS_COMPUTE_STREAM ? floors[task].stream_ns : floors[task].toll_ns;
        if (left[task])
            pieces[count++] = (CsKeyed){heads[task], task};
    }
    gint64 bound = jackson(pieces, count, left, tails);
    g_auto(CsLists) by_stream = cs_lists_forward(cs_role_streams(role), pairs);
    for (int stream = CS_COMPUTE_STREAM + 1; stream < cs_role_streams(role); stream++) {
        count = 0;
        CS_EACH (task, cs_lists_get(&by_stream, stream))
            if ((left[task] = floors[task].stream_ns))
                pieces[count++] = (CsKeyed){heads[task], task};
        gint64 own = jackson(pieces, count, left, tails);
        bound = MAX(bound, own);
    }
    return bound;
}

gint64 cs_bound_find(const CsJob *job, gboolean bucketing)
{
    g_autofree CsFloor *floors = cs_floors_new(job, bucketing);
    g_autofree gint64 *heads = find_heads(job, floors, FALSE), *tails = find_heads(job, floors, TRUE);
    gint64 bound = 0;
    for (int slot = 0; slot < job->slots; slot++)
        bound = MAX(bound, heads[slot] + floors[slot].path_ns + tails[slot]);
    for (int class = 0; class < cs_job_classes(job); class ++) {
        int first = job->first_slot[class];
        gint64 own = bound_streams(cs_job_role(job, class), floors + first, heads + first, tails + first);
        bound = MAX(bound, own);
    }
    return bound;
}
