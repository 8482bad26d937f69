#include "engine/engine.h"

#include "base/arith.h"
#include "base/heap.h"
#include "engine/deadlock.h"
#include "engine/sharing.h"

/* Work under way: a rank class's kernel, or a transfer. Its place in the heap is stale unless the key is `due`. */
typedef struct {
    double left, speed; /* nanoseconds at full speed, as of `since` */
    gint64 since, due;
} Progress;

typedef struct {
    const CsRole *role;
    const CsLists *after;
    const double *memory_bound;
    int kernel; /* the running task, or CS_NONE */
    CsPressure pressure;
    gboolean unsettled;
} Rank;

typedef struct {
    const CsJob *job;
    CsRun *run;
    gint64 now;
    int classes, finished;
    Rank *ranks;
    Progress *progress; /* the classes' kernels, then the transfers */
    int *blockers;      /* by slot */
    int *arrived;       /* by transfer */
    CsPair *ended;      /* a stack of (class, task) whose successors are yet to be told */
    int ended_count;
    int *unsettled, unsettled_count;
    CsHeap events;
    CsSharing *sharing;
} Engine;

/* What holds a role's tasks back in an order. Edges inside the compute stream are implied by its order. */
static GArray *order_edges(const CsRole *role, CsSpan order)
{
    GArray *edges = g_array_sized_new(FALSE, FALSE, sizeof(CsPair), 2 * (guint)order.length);
    int streams = (int)role->connections->len + 1;
    g_autofree int *last = cs_ints_filled(streams, CS_NONE), *last_batch = cs_ints_filled(streams, CS_NONE);
    g_autofree int *batch_mate = g_new(int, order.length + 1);
    CS_EACH (index, order) {
        const CsTask *task = cs_role_task(role, index);
        int previous = last[task->stream];
        gboolean joins = task->batch && previous != CS_NONE && cs_role_task(role, previous)->batch == task->batch;
        batch_mate[index] = joins ? previous : CS_NONE;
        if (!joins)
            last_batch[task->stream] = previous;
        for (int ahead = last_batch[task->stream]; ahead != CS_NONE; ahead = batch_mate[ahead])
            cs_pairs_add(edges, ahead, index);
        if (cs_task_is_async(task) && last[CS_COMPUTE_STREAM] != CS_NONE)
            cs_pairs_add(edges, last[CS_COMPUTE_STREAM], index);
        CS_EACH (before, cs_lists_get(&role->before, index))
            if (cs_task_is_async(cs_role_task(role, before)))
                cs_pairs_add(edges, before, index);
        last[task->stream] = index;
    }
    return edges;
}

static void unsettle(Engine *engine, int class)
{
    if (!engine->ranks[class].unsettled)
        engine->unsettled[engine->unsettled_count++] = class;
    engine->ranks[class].unsettled = TRUE;
}

static void end_task(Engine *engine, int class, int task)
{
    engine->run->end[engine->job->first_slot[class] + task] = engine->now;
    engine->ended[engine->ended_count++] = (CsPair){class, task};
    engine->finished++;
}

static void set_speed(Engine *engine, int activity, double speed)
{
    Progress *progress = &engine->progress[activity];
    if (speed == progress->speed)
        return;
    progress->left = fmax(0, progress->left - progress->speed * (double)(engine->now - progress->since));
    progress->since = engine->now;
    progress->speed = speed;
    progress->due = cs_add(engine->now, cs_round(progress->left / speed));
    cs_heap_push(&engine->events, progress->due, activity);
}

static void press(Engine *engine, const CsTransfer *transfer, int sign)
{
    const CsRoute *route = cs_fold_route(engine->job->fold, transfer->route);
    for (int i = 0; i < (int)route->ends->len && engine->job->interference; i++) {
        int class = cs_route_end(route, i)->class;
        engine->ranks[class].pressure.sms += sign * transfer->price.pressure.sms;
        engine->ranks[class].pressure.memory += sign * transfer->price.pressure.memory;
        unsettle(engine, class);
    }
}

static void end_transfer(Engine *engine, const CsTransfer *transfer)
{
    const CsRoute *route = cs_fold_route(engine->job->fold, transfer->route);
    for (int i = 0; i < (int)route->ends->len; i++)
        end_task(engine, cs_route_end(route, i)->class, cs_job_transfer_task(engine->job, transfer, i));
}

static void arrive(Engine *engine, int index)
{
    const CsTransfer *transfer = cs_job_transfer(engine->job, index);
    if (++engine->arrived[index] < (int)cs_fold_route(engine->job->fold, transfer->route)->ends->len)
        return;
    engine->run->begun[index] = engine->now;
    if (!transfer->price.ns) {
        end_transfer(engine, transfer);
        return;
    }
    engine->progress[engine->classes + index] = (Progress){.left = (double)transfer->price.ns, .since = engine->now};
    set_speed(engine, engine->classes + index, 1);
    cs_sharing_start(engine->sharing, index);
    press(engine, transfer, 1);
}

static void start_task(Engine *engine, int class, int task)
{
    int slot = engine->job->first_slot[class] + task;
    engine->run->start[slot] = engine->now;
    if (engine->job->transfer_of[slot] != CS_NONE) {
        arrive(engine, engine->job->transfer_of[slot]);
    } else if (!engine->job->alone_ns[slot]) {
        end_task(engine, class, task);
    } else {
        engine->ranks[class].kernel = task;
        engine->progress[class] = (Progress){(double)engine->job->alone_ns[slot], 0, engine->now, CS_NONE};
        unsettle(engine, class);
    }
}

static void release_successors(Engine *engine)
{
    while (engine->ended_count) {
        CsPair ended = engine->ended[--engine->ended_count];
        int *blockers = engine->blockers + engine->job->first_slot[ended.from];
        CS_EACH (next, cs_lists_get(engine->ranks[ended.from].after, ended.to))
            if (--blockers[next] == 0)
                start_task(engine, ended.from, next);
    }
}

/* Once all that happens at one instant has happened, gives everything that runs its speed from here on. */
static void settle(Engine *engine)
{
    CS_EACH (transfer, cs_sharing_update(engine->sharing))
        set_speed(engine, engine->classes + transfer, cs_sharing_speed(engine->sharing, transfer));
    while (engine->unsettled_count) {
        int class = engine->unsettled[--engine->unsettled_count];
        Rank *rank = &engine->ranks[class];
        rank->unsettled = FALSE;
        if (rank->kernel == CS_NONE)
            continue;
        const CsKernelTables *tables = &engine->job->fold->model->kernels;
        gboolean pressed = rank->pressure.sms || rank->pressure.memory;
        set_speed(engine, class,
                  pressed ? cs_kernel_speed(tables, rank->pressure, rank->memory_bound[rank->kernel]) : 1);
    }
}

static void complete(Engine *engine, CsHeapItem event)
{
    if (engine->progress[event.index].due != event.key)
        return;
    engine->progress[event.index].due = CS_NONE;
    engine->run->makespan = engine->now;
    if (event.index < engine->classes) {
        end_task(engine, event.index, engine->ranks[event.index].kernel);
        engine->ranks[event.index].kernel = CS_NONE;
        return;
    }
    const CsTransfer *transfer = cs_job_transfer(engine->job, event.index - engine->classes);
    cs_sharing_end(engine->sharing, event.index - engine->classes);
    press(engine, transfer, -1);
    end_transfer(engine, transfer);
}

static void simulate(Engine *engine)
{
    for (int class = 0; class < engine->classes; class ++)
        for (int task = 0; task < cs_role_length(engine->ranks[class].role); task++)
            if (!engine->blockers[engine->job->first_slot[class] + task])
                start_task(engine, class, task);
    for (;;) {
        release_successors(engine);
        settle(engine);
        if (!engine->events.length)
            return;
        engine->now = engine->events.items[0].key;
        while (engine->events.length && engine->events.items[0].key == engine->now)
            complete(engine, cs_heap_pop(&engine->events));
    }
}

static CsRun *run_new(const CsJob *job, const CsOrder *order)
{
    CsRun *run = g_new0(CsRun, 1);
    *run = (CsRun){job,
                   order,
                   0,
                   g_new(gint64, job->slots + 1),
                   g_new(gint64, job->slots + 1),
                   g_new0(gint64, job->transfers->len + 1),
                   g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    for (int slot = 0; slot < job->slots; slot++)
        run->start[slot] = run->end[slot] = CS_NONE;
    for (int role = 0; role < order->roles; role++)
        g_ptr_array_add(run->edges, order_edges(cs_program_role(job->program, role), cs_order_span(order, role)));
    return run;
}

CsRun *cs_engine_run(const CsJob *job, const CsOrder *order, GError **error)
{
    g_autoptr(CsRun) run = run_new(job, order);
    g_autoptr(CsArena) scratch = cs_arena_new();
    g_autoptr(CsSharing) sharing = cs_sharing_new(job);
    int classes = cs_job_classes(job);
    Engine engine = {job,
                     run,
                     .classes = classes,
                     .sharing = sharing,
                     .ranks = cs_arena_array(scratch, Rank, classes),
                     .progress = cs_arena_array(scratch, Progress, job->transfers->len + (guint)classes),
                     .blockers = cs_arena_array(scratch, int, job->slots),
                     .arrived = cs_arena_array(scratch, int, job->transfers->len),
                     .ended = cs_arena_array(scratch, CsPair, job->slots),
                     .unsettled = cs_arena_array(scratch, int, classes)};
    CsLists *after = cs_arena_array(scratch, CsLists, order->roles);
    for (int role = 0; role < order->roles; role++)
        after[role] = cs_lists_forward(cs_order_span(order, role).length, g_ptr_array_index(run->edges, role));
    for (int class = 0; class < classes; class ++) {
        int role = cs_fold_class(job->fold, class)->role;
        const GArray *edges = g_ptr_array_index(run->edges, role);
        engine.ranks[class] = (Rank){cs_job_role(job, class), &after[role], job->memory_bound[role], .kernel = CS_NONE};
        for (guint i = 0; i < edges->len; i++)
            engine.blockers[job->first_slot[class] + g_array_index(edges, CsPair, i).to]++;
    }
    simulate(&engine);
    cs_heap_clear(&engine.events);
    for (int role = 0; role < order->roles; role++)
        cs_lists_clear(&after[role]);
    if (engine.finished < job->slots) {
        cs_deadlock_report(run, error);
        return NULL;
    }
    return g_steal_pointer(&run);
}

void cs_run_free(CsRun *run)
{
    g_free(run->start);
    g_free(run->end);
    g_free(run->begun);
    g_ptr_array_unref(run->edges);
    g_free(run);
}
