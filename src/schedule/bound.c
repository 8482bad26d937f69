#include "schedule/bound.h"

#include "base/heap.h"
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
    GArray *near;
    CsHeap by_head;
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
    g_array_set_size(sweep->near, 0);
    cs_ints_add(sweep->near, task);
    for (guint i = 0; i < sweep->near->len && (int)sweep->near->len <= sweep->neighbours; i++) {
        CS_EACH (other, earlier(sweep, role, g_array_index(sweep->near, int, i))) {
            if (sweep->visited_by[first + other] == task)
                continue;
            sweep->visited_by[first + other] = task;
            cs_ints_add(sweep->near, other);
            if (sweep->floors[first + other].stream_ns)
                cs_heap_push(&sweep->by_head, sweep->heads[first + other], other);
        }
    }
    g_autofree gint64 *clocks = g_new0(gint64, role->connections->len + 1);
    gint64 head = 0;
    while (sweep->by_head.length) {
        CsHeapItem next = cs_heap_pop(&sweep->by_head);
        const CsFloor *floor = &sweep->floors[first + next.index];
        gint64 *clock = &clocks[cs_role_task(role, next.index)->stream];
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
    g_autoptr(GArray) near = cs_ints_new();
    Sweep sweep = {job,        floors,
                   reversed,   g_new0(gint64, job->slots + 1),
                   blockers,   arrived,
                   visited_by, ready,
                   near,       .neighbours = MIN(MOST_NEIGHBOURS, NEIGHBOUR_BUDGET / MAX(1, job->slots))};
    for (int class = 0; class < cs_job_classes(job); class ++) {
        for (int task = 0; task < cs_role_length(cs_job_role(job, class)); task++) {
            blockers[job->first_slot[class] + task] = earlier(&sweep, cs_job_role(job, class), task).length;
            if (!blockers[job->first_slot[class] + task])
                cs_pairs_add(ready, class, task);
        }
    }
    for (guint i = 0; i < ready->len; i++)
        visit(&sweep, g_array_index(ready, CsPair, i).from, g_array_index(ready, CsPair, i).to);
    cs_heap_clear(&sweep.by_head);
    return sweep.heads;
}

/* Runs the piece with the longest tail among those whose head has come. `left` is used up. */
static gint64 jackson(CsHeap *pending, gint64 *left, const gint64 *tails)
{
    g_auto(CsHeap) running = {0};
    gint64 now = 0, bound = 0;
    while (pending->length || running.length) {
        if (!running.length)
            now = MAX(now, pending->items[0].key);
        while (pending->length && pending->items[0].key <= now) {
            int task = cs_heap_pop(pending).index;
            cs_heap_push(&running, -tails[task], task);
        }
        int task = running.items[0].index;
        gint64 slice = pending->length ? MIN(left[task], pending->items[0].key - now) : left[task];
        now += slice;
        left[task] -= slice;
        if (!left[task]) {
            cs_heap_pop(&running);
            bound = MAX(bound, now + tails[task]);
        }
    }
    return bound;
}

static gint64 bound_stream(const CsRole *role, int stream, const CsFloor *floors, const gint64 *heads,
                           const gint64 *tails)
{
    g_autofree gint64 *left = g_new0(gint64, cs_role_length(role) + 1);
    g_auto(CsHeap) pending = {0};
    for (int task = 0; task < cs_role_length(role); task++) {
        left[task] = cs_role_task(role, task)->stream == stream ? floors[task].stream_ns
                     : stream == CS_COMPUTE_STREAM              ? floors[task].toll_ns
                                                                : 0;
        if (left[task])
            cs_heap_push(&pending, heads[task], task);
    }
    return jackson(&pending, left, tails);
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
        for (int stream = 0; stream <= (int)cs_job_role(job, class)->connections->len; stream++) {
            gint64 own = bound_stream(cs_job_role(job, class), stream, floors + first, heads + first, tails + first);
            bound = MAX(bound, own);
        }
    }
    return bound;
}
