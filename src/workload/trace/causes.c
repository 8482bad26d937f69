#include "workload/trace/causes.h"

#include "base/heap.h"
#include "workload/trace/awaited.h"

/* The lags of dependencies that did not bind, where the recording left that much room. */
enum { STREAM_NS = 1000, EVENT_NS = 3000, LAUNCH_NS = 5000 };

/* A launch is taken to have stalled on a full queue if it takes this long with this many ops ahead of it. */
enum { STALL_NS = 15000, FULL_QUEUE = 512, USUAL_LAUNCH_NS = 10000 };

/* A gap this short needs no explaining. */
enum { NOTICEABLE_NS = 4000 };

typedef struct {
    int event;
    gint64 usual;
} Cause;

typedef struct {
    const CsProfileRank *rank;
    const CsAwaited *awaited;
    CsCauses *result;
    GArray *causes;                   /* of the event at hand */
    int *event_of_op, *event_of_call; /* or CS_NONE so far */
    int *stream_last, *thread_last, host_last;
    CsHeap running;
    int last_ended[2]; /* the event of any op, and of a collective */
} Sweep;

static CsEvent *event_at(const Sweep *sweep, int index)
{
    return &g_array_index(sweep->result->events, CsEvent, index);
}

static int compare_events(gconstpointer a, gconstpointer b)
{
    const CsEvent *x = a, *y = b;
    return x->start != y->start ? CS_COMPARE(x->start, y->start) : CS_COMPARE(x->kind, y->kind);
}

static void add_event(GArray *events, gint64 start, gint64 end, CsEventKind kind, int index)
{
    CsEvent event = {start, MAX(start, end), kind, index};
    g_array_append_val(events, event);
}

static void list_ops(const CsProfileRank *rank, GArray *events, CsHeap *ends)
{
    for (int index = 0; index < (int)rank->ops->len; index++) {
        const CsGpuOp *op = cs_profile_op(rank, index);
        add_event(events, op->trimmed_start, cs_gpu_op_trimmed_end(op), CS_EVENT_OP, index);
        cs_heap_push(ends, cs_gpu_op_trimmed_end(op), index);
    }
}

/* The calls before the first op and after the last launch hold nothing up. */
static void list_calls(const CsProfileRank *rank, const CsAwaited *awaited, GArray *events, CsHeap *ends)
{
    int queued = 0, last = CS_NONE;
    gint64 begun = cs_profile_op(rank, 0)->start;
    for (int op = 0; op < (int)rank->ops->len; op++) {
        queued += cs_profile_op(rank, op)->launch == CS_NONE;
        last = MAX(last, cs_profile_op(rank, op)->launch);
    }
    for (int index = 0; index <= last; index++) {
        const CsHostCall *call = cs_profile_call(rank, index);
        CsSpan ops = cs_lists_get(&awaited->launched, index);
        for (; ends->length && ends->items[0].key <= call->start; queued--)
            cs_heap_pop(ends);
        gboolean blocks = call->kind >= CS_CALL_EVENT_SYNC || cs_lists_get(&awaited->by_call, index).length;
        if (ops.length) {
            gint64 start = call->start, end = MIN(call->end, cs_profile_op(rank, ops.items[0])->start);
            if (blocks) {
                end = MIN(end, start + USUAL_LAUNCH_NS);
            } else if (end - start > STALL_NS && queued >= FULL_QUEUE) {
                /* It went on when the last op that ended inside it made room. */
                for (; ends->length && ends->items[0].key <= end; queued--)
                    start = cs_heap_pop(ends).key;
                add_event(events, start, start, CS_EVENT_RETURN, index);
            }
            add_event(events, start, end, CS_EVENT_LAUNCH, index);
            queued += ops.length;
            begun = MIN(begun, start);
        }
        if (blocks && index < last && call->end > begun)
            add_event(events, call->end, call->end, CS_EVENT_RETURN, index);
    }
}

static gboolean offer(Sweep *sweep, const CsEvent *event, int cause, gint64 usual)
{
    if (cause == CS_NONE || event_at(sweep, cause)->end > event->start)
        return FALSE;
    Cause offered = {cause, CLAMP(usual, 0, event->start - event_at(sweep, cause)->end)};
    for (guint i = sweep->causes->len; i-- > 0 && i + 8 > sweep->causes->len;)
        if (g_array_index(sweep->causes, Cause, i).event == cause)
            return TRUE;
    g_array_append_val(sweep->causes, offered);
    return TRUE;
}

static gint64 release_time(const Sweep *sweep, const Cause *cause)
{
    return event_at(sweep, cause->event)->end + cause->usual;
}

/* The cause that is the last to let the event go, or NULL. */
static Cause *binding(const Sweep *sweep)
{
    Cause *last = NULL;
    for (guint i = 0; i < sweep->causes->len; i++)
        if (!last || release_time(sweep, &g_array_index(sweep->causes, Cause, i)) > release_time(sweep, last))
            last = &g_array_index(sweep->causes, Cause, i);
    return last;
}

/* Blames a gap on an op that ended late in it: a collective if one did so promptly. `launch` is the call that a cause
 * must have been launched before, or CS_NONE. */
static gboolean explain_gap(Sweep *sweep, const CsEvent *event, int launch)
{
    for (; sweep->running.length && sweep->running.items[0].key <= event->start;) {
        int ended = sweep->last_ended[0] = cs_heap_pop(&sweep->running).index;
        if (cs_profile_op(sweep->rank, event_at(sweep, ended)->index)->kind == CS_GPU_COMM)
            sweep->last_ended[1] = ended;
    }
    const Cause *last = binding(sweep);
    gint64 free_since = last ? release_time(sweep, last) : event_at(sweep, 0)->end;
    gint64 gap = event->start - free_since;
    for (int comm = 1; comm >= 0 && gap > NOTICEABLE_NS; comm--) {
        if (sweep->last_ended[comm] == CS_NONE)
            continue;
        const CsEvent *other = event_at(sweep, sweep->last_ended[comm]);
        gint64 left = event->start - other->end, most = launch == CS_NONE ? gap : gap / 2;
        if (left < (comm ? MIN(most, CS_PROMPT_NS) : most) &&
            (launch == CS_NONE || cs_profile_op(sweep->rank, other->index)->launch <= launch))
            return offer(sweep, event, sweep->last_ended[comm], EVENT_NS);
    }
    return FALSE;
}

static void find_op_causes(Sweep *sweep, const CsEvent *event, int self)
{
    const CsGpuOp *op = cs_profile_op(sweep->rank, event->index);
    offer(sweep, event, sweep->stream_last[op->stream], STREAM_NS);
    gboolean launched = op->launch != CS_NONE && offer(sweep, event, sweep->event_of_call[op->launch], LAUNCH_NS);
    sweep->result->early += op->launch != CS_NONE && op->start < cs_profile_call(sweep->rank, op->launch)->start;
    CS_EACH (other, cs_lists_get(&sweep->awaited->by_op, event->index))
        offer(sweep, event, sweep->event_of_op[other], EVENT_NS);
    guint known = sweep->causes->len;
    explain_gap(sweep, event, launched ? op->launch : CS_NONE);
    sweep->result->inferred += sweep->causes->len > known;
    sweep->stream_last[op->stream] = sweep->event_of_op[event->index] = self;
    cs_heap_push(&sweep->running, event->end, self);
}

/* The CPU's work between two calls is a lag. After another thread's call, it counts from there: autograd's thread and
 * the main one take turns. */
static void find_call_causes(Sweep *sweep, CsEvent *event, int self)
{
    const CsHostCall *call = cs_profile_call(sweep->rank, event->index);
    int own = sweep->thread_last[call->thread], other = sweep->host_last;
    if (own != CS_NONE) {
        event->start = MAX(event->start, event_at(sweep, own)->end);
        event->end = MAX(event->end, event->start);
    }
    if (other == CS_NONE || event_at(sweep, other)->end > call->start)
        other = own;
    if (other != CS_NONE)
        offer(sweep, event, other, call->start - event_at(sweep, other)->end);
    offer(sweep, event, own, 0);
    if (event->kind == CS_EVENT_RETURN) {
        if (other == CS_NONE)
            offer(sweep, event, 0, call->start - event_at(sweep, 0)->end);
        CS_EACH (op, cs_lists_get(&sweep->awaited->by_call, event->index))
            offer(sweep, event, sweep->event_of_op[op], EVENT_NS);
        explain_gap(sweep, event, event->index);
    } else {
        sweep->event_of_call[event->index] = self;
    }
    sweep->host_last = sweep->thread_last[call->thread] = self;
}

static void add_edges(Sweep *sweep, const CsEvent *event, int self)
{
    if (!sweep->causes->len)
        offer(sweep, event, 0, 0);
    const Cause *last = binding(sweep);
    for (guint i = 0; i < sweep->causes->len; i++) {
        const Cause *cause = &g_array_index(sweep->causes, Cause, i);
        gint64 lag = cause == last ? event->start - event_at(sweep, cause->event)->end : cause->usual;
        cs_pairs_add(sweep->result->edges, cause->event, self);
        g_array_append_val(sweep->result->lags, lag);
    }
    g_array_set_size(sweep->causes, 0);
}

CsCauses cs_causes_find(const CsProfileRank *rank)
{
    g_auto(CsAwaited) awaited = cs_awaited_find(rank);
    g_auto(CsHeap) ends = {0};
    CsCauses result = {g_array_new(FALSE, FALSE, sizeof(CsEvent)), cs_pairs_new(),
                       g_array_new(FALSE, FALSE, sizeof(gint64)), awaited.exact, awaited.inferred};
    list_ops(rank, result.events, &ends);
    list_calls(rank, &awaited, result.events, &ends);
    g_array_sort(result.events, compare_events);
    gint64 first = g_array_index(result.events, CsEvent, 0).start;
    CsEvent origin = {first, first, CS_EVENT_ORIGIN, CS_NONE};
    g_array_prepend_val(result.events, origin);
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(Cause));
    g_autofree int *event_of_op = cs_ints_filled((int)rank->ops->len, CS_NONE);
    g_autofree int *event_of_call = cs_ints_filled((int)rank->calls->len, CS_NONE);
    g_autofree int *stream_last = cs_ints_filled((int)rank->stream_ids->len, CS_NONE);
    g_autofree int *thread_last = cs_ints_filled(rank->threads, CS_NONE);
    Sweep sweep = {rank,          &awaited,    &result,     causes,  event_of_op,
                   event_of_call, stream_last, thread_last, CS_NONE, .last_ended = {CS_NONE, CS_NONE}};
    for (int index = 1; index < (int)result.events->len; index++) {
        CsEvent *event = event_at(&sweep, index);
        if (event->kind == CS_EVENT_OP)
            find_op_causes(&sweep, event, index);
        else
            find_call_causes(&sweep, event, index);
        add_edges(&sweep, event, index);
    }
    cs_heap_clear(&sweep.running);
    return result;
}

void cs_causes_clear(CsCauses *causes)
{
    g_array_unref(causes->events);
    g_array_unref(causes->edges);
    g_array_unref(causes->lags);
}
