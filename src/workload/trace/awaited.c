#include "workload/trace/awaited.h"

#include <string.h>

/* How many collectives can be outstanding, and how many streams a device-wide wait is told of. */
enum { MOST_OUTSTANDING = 256, MOST_STREAMS = 1024 };

typedef struct {
    int last, last_other; /* the ops that it launched last: of any kind, and not communication */
    int waits;            /* stream-wait calls since, of which nothing is known */
} Thread;

typedef struct {
    const CsProfileRank *rank;
    CsAwaited *awaited;
    GArray *op_edges, *call_edges;
    Thread *threads;
    int *last, *previous; /* the op launched last on each stream, and the one before each op on its stream */
    int *marked;          /* by record call: first the stream that it is on, then that stream's last op */
    int *pending, *next_pending, *pending_op; /* by stream, a list of the wait calls that its next op obeys */
    GArray *outstanding;                      /* collectives that nothing has waited for, oldest first */
    int spare_waits; /* the waits of which nothing is known that are still to come, less the collectives */
} Walk;

static const CsGpuOp *op_at(const Walk *walk, int op)
{
    return cs_profile_op(walk->rank, op);
}

static gboolean hold_op(Walk *walk, int op, int by)
{
    if (by == CS_NONE || op_at(walk, by)->stream == op_at(walk, op)->stream ||
        op_at(walk, by)->end > op_at(walk, op)->start)
        return FALSE;
    cs_pairs_add(walk->op_edges, op, by);
    return TRUE;
}

/* The GPU's clock and the CPU's can differ a little, so an op that seems to end just after the call yields to the one
 * before it. */
static void hold_call(Walk *walk, int call, int by)
{
    gint64 end = cs_profile_call(walk->rank, call)->end;
    for (int tries = 0; tries < 8 && by != CS_NONE && op_at(walk, by)->end > end; tries++)
        by = op_at(walk, by)->end - end < CS_PROMPT_NS ? walk->previous[by] : CS_NONE;
    if (by != CS_NONE && op_at(walk, by)->end <= end)
        cs_pairs_add(walk->call_edges, call, by);
}

/* Takes off the list a collective that was waited for, and those before it on its stream. */
static void retire(Walk *walk, int op)
{
    for (guint i = walk->outstanding->len; i-- > 0;) {
        int other = g_array_index(walk->outstanding, int, i);
        if (other <= op && op_at(walk, other)->stream == op_at(walk, op)->stream)
            g_array_remove_index(walk->outstanding, i);
    }
}

/* The outstanding collective that ended just before an op, or else the oldest that had ended. */
static int pick_collective(const Walk *walk, int index)
{
    const CsGpuOp *op = op_at(walk, index);
    int picked = CS_NONE;
    CS_EACH (other, cs_ints_span(walk->outstanding)) {
        gint64 gap = op->start - op_at(walk, other)->end;
        if (gap >= 0 && op_at(walk, other)->stream != op->stream && (picked == CS_NONE || gap < CS_PROMPT_NS))
            picked = other;
    }
    return picked;
}

static void obey_waits(Walk *walk, Thread *thread, int op)
{
    /* A wait straight after a collective's launch is for that one, unless there are enough waits to come for every
     * older one to have its own. */
    if (thread->waits && thread->last != thread->last_other &&
        walk->spare_waits + thread->waits < (int)walk->outstanding->len && hold_op(walk, op, thread->last)) {
        thread->waits--;
        walk->awaited->inferred++;
        retire(walk, thread->last);
    }
    for (int picked; thread->waits && (picked = pick_collective(walk, op)) != CS_NONE; thread->waits--) {
        walk->awaited->inferred += hold_op(walk, op, picked);
        retire(walk, picked);
    }
    thread->waits = 0;
}

static void launch(Walk *walk, const CsHostCall *call, int index)
{
    const CsGpuOp *op = op_at(walk, index);
    Thread *thread = &walk->threads[call->thread];
    gboolean told = walk->pending[op->stream] != CS_NONE;
    for (int wait = walk->pending[op->stream]; wait != CS_NONE; wait = walk->next_pending[wait])
        walk->awaited->exact += hold_op(walk, index, walk->pending_op[wait]);
    walk->pending[op->stream] = CS_NONE;
    if (op->kind == CS_GPU_COMM) {
        walk->awaited->inferred += !told && hold_op(walk, index, thread->last_other);
        thread->waits = call->in_collective ? thread->waits : 0;
        if (walk->outstanding->len == MOST_OUTSTANDING)
            g_array_remove_index(walk->outstanding, 0);
        cs_ints_add(walk->outstanding, index);
        walk->spare_waits++;
    } else {
        obey_waits(walk, thread, index);
        thread->last_other = index;
    }
    thread->last = walk->last[op->stream] = index;
}

static int stream_of(const Walk *walk, gint64 id)
{
    return id == CS_NONE ? CS_NONE : cs_profile_find_stream(walk->rank, id);
}

/* The op that the event of a call's recorded synchronisation stands for. */
static int event_op(const Walk *walk, int index)
{
    const CsHostCall *call = cs_profile_call(walk->rank, index);
    int producer = call->sync ? stream_of(walk, call->sync->producer_id) : CS_NONE;
    if (producer == CS_NONE)
        return CS_NONE;
    return call->record != CS_NONE && call->record < index ? walk->marked[call->record] : walk->last[producer];
}

static gboolean is_blind_wait(const CsHostCall *call)
{
    return call->kind == CS_CALL_STREAM_WAIT && !call->in_collective &&
           (!call->sync || call->sync->producer_id == CS_NONE);
}

static void wait_on_stream(Walk *walk, int index)
{
    const CsHostCall *call = cs_profile_call(walk->rank, index);
    walk->threads[call->thread].waits += is_blind_wait(call);
    walk->spare_waits -= is_blind_wait(call);
    int waiter = call->sync && call->sync->producer_id != CS_NONE ? stream_of(walk, call->sync->stream_id) : CS_NONE;
    if (waiter == CS_NONE)
        return;
    walk->pending_op[index] = event_op(walk, index);
    walk->next_pending[index] = walk->pending[waiter];
    walk->pending[waiter] = index;
}

static gboolean copy_blocks(const CsHostCall *call, const CsGpuOp *op)
{
    return !strstr(call->name, "Async") ? !strstr(op->name, "DtoD")
                                        : strstr(op->name, "DtoH") && !strstr(op->name, "Pinned");
}

static void synchronise(Walk *walk, int index)
{
    const CsHostCall *call = cs_profile_call(walk->rank, index);
    const Thread *thread = &walk->threads[call->thread];
    if (call->kind == CS_CALL_DEVICE_SYNC) {
        for (int stream = 0; stream < (int)MIN(walk->rank->stream_ids->len, MOST_STREAMS); stream++)
            hold_call(walk, index, walk->last[stream]);
        g_array_set_size(walk->outstanding, 0);
    } else if (call->kind == CS_CALL_EVENT_SYNC) {
        hold_call(walk, index, event_op(walk, index));
    } else if (call->kind == CS_CALL_STREAM_SYNC) {
        int stream = call->sync                      ? stream_of(walk, call->sync->stream_id)
                     : thread->last_other != CS_NONE ? op_at(walk, thread->last_other)->stream
                                                     : CS_NONE;
        hold_call(walk, index, stream == CS_NONE ? CS_NONE : walk->last[stream]);
        for (int wait = stream == CS_NONE ? CS_NONE : walk->pending[stream], left = MOST_OUTSTANDING;
             wait != CS_NONE && left--; wait = walk->next_pending[wait])
            hold_call(walk, index, walk->pending_op[wait]);
        if (thread->waits && thread->last != thread->last_other)
            hold_call(walk, index, thread->last);
    }
}

static void walk_calls(Walk *walk)
{
    const CsProfileRank *rank = walk->rank;
    for (int index = 0; index < (int)rank->calls->len; index++) {
        const CsHostCall *call = cs_profile_call(rank, index);
        if (call->record != CS_NONE && call->record < index)
            walk->marked[call->record] = stream_of(walk, call->sync->producer_id);
        walk->spare_waits += is_blind_wait(call);
        CS_EACH (op, cs_lists_get(&walk->awaited->launched, index))
            walk->spare_waits -= op_at(walk, op)->kind == CS_GPU_COMM;
    }
    for (int index = 0; index < (int)rank->calls->len; index++) {
        const CsHostCall *call = cs_profile_call(rank, index);
        if (walk->marked[index] != CS_NONE)
            walk->marked[index] = walk->last[walk->marked[index]];
        CS_EACH (op, cs_lists_get(&walk->awaited->launched, index)) {
            launch(walk, call, op);
            if (call->kind == CS_CALL_COPY && copy_blocks(call, op_at(walk, op)))
                hold_call(walk, index, op);
        }
        if (call->kind == CS_CALL_STREAM_WAIT)
            wait_on_stream(walk, index);
        else
            synchronise(walk, index);
    }
}

CsAwaited cs_awaited_find(const CsProfileRank *rank)
{
    int ops = (int)rank->ops->len, calls = (int)rank->calls->len, streams = (int)rank->stream_ids->len;
    g_autoptr(GArray) launches = cs_pairs_new();
    g_autoptr(GArray) op_edges = cs_pairs_new();
    g_autoptr(GArray) call_edges = cs_pairs_new();
    g_autoptr(GArray) outstanding = cs_ints_new();
    g_autofree Thread *threads = g_new0(Thread, rank->threads + 1);
    g_autofree int *last = cs_ints_filled(streams, CS_NONE), *previous = cs_ints_filled(ops, CS_NONE);
    g_autofree int *seen = cs_ints_filled(streams, CS_NONE), *marked = cs_ints_filled(calls, CS_NONE);
    g_autofree int *pending = cs_ints_filled(streams, CS_NONE), *next_pending = cs_ints_filled(calls, CS_NONE);
    g_autofree int *pending_op = cs_ints_filled(calls, CS_NONE);
    for (int thread = 0; thread < rank->threads; thread++)
        threads[thread] = (Thread){CS_NONE, CS_NONE, 0};
    for (int index = 0; index < ops; index++) {
        const CsGpuOp *op = cs_profile_op(rank, index);
        previous[index] = seen[op->stream];
        if (op->launch != CS_NONE)
            cs_pairs_add(launches, op->launch, index);
        else if (last[op->stream] == seen[op->stream])
            last[op->stream] = index; /* it was queued before the recording began */
        seen[op->stream] = index;
    }
    CsAwaited awaited = {cs_lists_forward(calls, launches)};
    walk_calls(&(Walk){rank, &awaited, op_edges, call_edges, threads, last, previous, marked, pending, next_pending,
                       pending_op, outstanding});
    awaited.by_op = cs_lists_forward(ops, op_edges);
    awaited.by_call = cs_lists_forward(calls, call_edges);
    return awaited;
}

void cs_awaited_clear(CsAwaited *awaited)
{
    cs_lists_clear(&awaited->launched);
    cs_lists_clear(&awaited->by_op);
    cs_lists_clear(&awaited->by_call);
}
