#include "workload/trace/matching.h"

#include <math.h>

#include "workload/trace/lanes.h"

enum {
    MOST_SHIFT = 64,       /* calls by which one rank's recording may outlast another's */
    JUDGED_CALLS = 512,    /* from the end, by which a shift is judged */
    JITTER_NS = 50000,     /* in the ends of one collective, that says nothing against a match */
    MOST_APART_NS = 250000 /* from one kernel's end to another's start, in one collective */
};

/* Ranks that share no collective keep the clocks that they recorded, if these are within an hour. */
#define MOST_SKEW_NS ((gint64)3600 * 1000 * 1000 * 1000)

static const CsLaneMember *member_at(const CsLane *lane, guint index)
{
    return &g_array_index(lane->members, CsLaneMember, index);
}

/* Counted from the end, or NULL. */
static const CsLaneCall *call_at(const CsLaneMember *member, int back)
{
    int length = (int)member->calls->len;
    return back >= 0 && back < length ? &g_array_index(member->calls, CsLaneCall, length - 1 - back) : NULL;
}

static const CsGpuOp *op_of(const CsProfile *profile, const CsLaneMember *member, const CsLaneCall *call)
{
    return cs_profile_op(cs_profile_rank(profile, member->rank), call->op);
}

/* A kernel named SendRecv can carry any collective. */
static gboolean agree(const CsLaneCall *a, const CsLaneCall *b)
{
    if (a->call.collective != b->call.collective)
        return (a->call.one_way && !a->sized) || (b->call.one_way && !b->sized);
    return !a->sized || !b->sized || a->call.size_bytes == b->call.size_bytes || a->call.collective == CS_ALL_TO_ALL;
}

/* How much the distance between two ranks' ends varies from call to call; infinite if the calls differ. */
static double unrest(const CsProfile *profile, const CsLaneMember *first, const CsLaneMember *other, int shift)
{
    int pairs = 0, differing = 0, shorter = (int)MIN(MIN(first->calls->len, other->calls->len), JUDGED_CALLS);
    double total = 0, previous = 0;
    for (int back = MAX(0, -shift); pairs < JUDGED_CALLS && call_at(first, back) && call_at(other, back + shift);
         back++) {
        const CsLaneCall *a = call_at(first, back), *b = call_at(other, back + shift);
        double distance = (double)(op_of(profile, first, a)->end - op_of(profile, other, b)->end);
        differing += !agree(a, b);
        total += pairs++ ? fabs(distance - previous) : 0;
        previous = distance;
    }
    if (!pairs || 2 * pairs < shorter || 20 * differing > pairs)
        return INFINITY;
    return pairs > 2 || !shift ? total / pairs : G_MAXDOUBLE;
}

/* How many more calls than `first` the other rank recorded at the end. */
static int find_shift(const CsProfile *profile, const CsLaneMember *first, const CsLaneMember *other)
{
    int best = 0;
    double least = unrest(profile, first, other, 0);
    for (int step = 1; step <= 2 * MOST_SHIFT && least > JITTER_NS; step++) {
        int shift = step % 2 ? (step + 1) / 2 : -step / 2;
        double found = unrest(profile, first, other, shift);
        if (found < least / 4) {
            best = shift;
            least = found;
        }
    }
    return best;
}

typedef struct {
    CsProfile *profile;
    GArray *lanes;
    int **shifts; /* by lane and member */
} Matcher;

static int compare_times(gconstpointer a, gconstpointer b)
{
    return CS_COMPARE(*(const gint64 *)a, *(const gint64 *)b);
}

/* Sets a member's clock by that of another. Broadcasts and sends need not end together, so they are not used. */
static gboolean align_member(const Matcher *matcher, guint index, guint known, guint unknown)
{
    const CsLane *lane = &g_array_index(matcher->lanes, CsLane, index);
    const CsLaneMember *first = member_at(lane, known), *other = member_at(lane, unknown);
    int shift = matcher->shifts[index][unknown] - matcher->shifts[index][known];
    g_autoptr(GArray) distances = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (int back = MAX(0, -shift); call_at(first, back) && call_at(other, back + shift); back++) {
        const CsLaneCall *a = call_at(first, back), *b = call_at(other, back + shift);
        gint64 distance = op_of(matcher->profile, first, a)->end - op_of(matcher->profile, other, b)->end;
        gboolean rooted = a->call.collective == CS_BROADCAST || a->call.collective == CS_REDUCE;
        if (agree(a, b) && !rooted && !(a->call.one_way && a->sized))
            g_array_append_val(distances, distance);
    }
    if (!distances->len)
        return FALSE;
    g_array_sort(distances, compare_times);
    cs_profile_rank(matcher->profile, other->rank)->clock_ns =
        cs_profile_rank(matcher->profile, first->rank)->clock_ns + g_array_index(distances, gint64, distances->len / 2);
    return TRUE;
}

/* Aligns every rank that shares a lane with one in `queue`, and adds it there. */
static void spread_clock(const Matcher *matcher, const CsLists *lanes_of, GArray *queue, int *aligned, int *used)
{
    for (guint next = 0; next < queue->len; next++) {
        int rank = g_array_index(queue, int, next);
        CS_EACH (index, cs_lists_get(lanes_of, rank)) {
            const CsLane *lane = &g_array_index(matcher->lanes, CsLane, index);
            guint known = 0;
            if (used[index]++)
                continue;
            while (member_at(lane, known)->rank != rank)
                known++;
            for (guint i = 0; i < lane->members->len; i++) {
                if (aligned[member_at(lane, i)->rank] || !align_member(matcher, (guint)index, known, i))
                    continue;
                aligned[member_at(lane, i)->rank] = TRUE;
                cs_ints_add(queue, member_at(lane, i)->rank);
            }
        }
    }
}

static void align_clocks(const Matcher *matcher)
{
    int ranks = (int)matcher->profile->ranks->len;
    g_autoptr(GArray) pairs = cs_pairs_new();
    for (guint index = 0; index < matcher->lanes->len; index++) {
        const CsLane *lane = &g_array_index(matcher->lanes, CsLane, index);
        for (guint i = 0; i < lane->members->len && !lane->solitary; i++)
            cs_pairs_add(pairs, member_at(lane, i)->rank, (int)index);
    }
    g_auto(CsLists) lanes_of = cs_lists_forward(ranks, pairs);
    g_autofree int *aligned = cs_ints_filled(ranks, FALSE), *used = cs_ints_filled((int)matcher->lanes->len, 0);
    gint64 origin = CS_NONE;
    for (int index = 0; index < ranks; index++) {
        CsProfileRank *rank = cs_profile_rank(matcher->profile, index);
        if (aligned[index] || !rank->ops->len)
            continue;
        gint64 start = cs_profile_op(rank, 0)->start;
        origin = origin == CS_NONE ? start : origin;
        rank->clock_ns = ABS(start - origin) > MOST_SKEW_NS ? origin - start : 0;
        aligned[index] = TRUE;
        g_autoptr(GArray) queue = cs_ints_new();
        cs_ints_add(queue, index);
        spread_clock(matcher, &lanes_of, queue, aligned, used);
    }
}

static void measure(const CsProfile *profile, CsExchange *exchange)
{
    exchange->transfer_ns = G_MAXINT64;
    for (int i = 0; i < exchange->count; i++) {
        const CsProfileRank *rank = cs_profile_rank(profile, exchange->kernels[i].from);
        const CsGpuOp *op = cs_exchange_kernel(profile, exchange, i);
        if (op->end - op->start >= exchange->transfer_ns)
            continue;
        exchange->transfer_ns = op->end - op->start;
        exchange->end_ns = op->end + rank->clock_ns;
    }
}

static void add_apart(const CsProfile *profile, const CsExchange *exchange, GArray *exchanges)
{
    for (int i = 0; i < exchange->count; i++) {
        CsExchange alone = *exchange;
        alone.match = CS_MATCH_CUT;
        alone.kernels += i;
        alone.count = 1;
        measure(profile, &alone);
        g_array_append_val(exchanges, alone);
    }
}

/* Gathers the members' kernels at one place of a lane. Returns whether they can be one collective. */
static gboolean gather(const Matcher *matcher, guint index, int back, CsExchange *exchange)
{
    const CsLane *lane = &g_array_index(matcher->lanes, CsLane, index);
    const CsLaneCall *best = NULL;
    gint64 last_start = G_MININT64, first_end = G_MAXINT64;
    gboolean same = TRUE;
    for (guint i = 0; i < lane->members->len; i++) {
        const CsLaneMember *member = member_at(lane, i);
        const CsLaneCall *call = call_at(member, back + matcher->shifts[index][i]);
        if (!call)
            continue;
        const CsGpuOp *op = op_of(matcher->profile, member, call);
        gint64 clock_ns = cs_profile_rank(matcher->profile, member->rank)->clock_ns;
        last_start = MAX(last_start, op->start + clock_ns);
        first_end = MIN(first_end, op->end + clock_ns);
        same = same && (!best || agree(best, call));
        if (!best || (!best->sized && (call->sized || best->call.one_way)) ||
            (call->sized && call->call.size_bytes > best->call.size_bytes))
            best = call;
        exchange->kernels[exchange->count++] = (CsPair){member->rank, call->op};
    }
    if (!best)
        return FALSE;
    exchange->known = best->known;
    exchange->sized = best->sized;
    exchange->call = best->call;
    return same && last_start <= first_end + MOST_APART_NS;
}

static void match_lane(const Matcher *matcher, guint index, GArray *exchanges)
{
    CsProfile *profile = matcher->profile;
    const CsLane *lane = &g_array_index(matcher->lanes, CsLane, index);
    CsSpan ranks = cs_profile_group(profile, lane->group)->ranks;
    int recorded = 0, longest = 0, members = (int)lane->members->len;
    for (int i = 0; i < (int)profile->ranks->len; i++)
        recorded += cs_span_find(ranks, cs_profile_rank(profile, i)->rank) >= 0;
    for (int i = 0; i < members; i++) {
        longest = MAX(longest, (int)member_at(lane, (guint)i)->calls->len);
        recorded =
            cs_span_find(ranks, cs_profile_rank(profile, member_at(lane, (guint)i)->rank)->rank) < 0 ? 0 : recorded;
    }
    g_autofree CsPair *kernels = g_new(CsPair, members);
    for (int back = longest + MOST_SHIFT; back >= -MOST_SHIFT; back--) {
        CsExchange exchange = {lane->group, recorded == ranks.length ? CS_MATCH_WHOLE : CS_MATCH_PARTIAL,
                               .kernels = kernels};
        gboolean joins = gather(matcher, index, back, &exchange);
        if (!exchange.count)
            continue;
        exchange.kernels = cs_arena_copy(profile->arena, kernels, sizeof *kernels * (gsize)exchange.count);
        if (joins && exchange.count == recorded && !lane->solitary) {
            measure(profile, &exchange);
            g_array_append_val(exchanges, exchange);
            continue;
        }
        guint first = exchanges->len;
        add_apart(profile, &exchange, exchanges);
        for (guint i = 0; i < lane->members->len && !joins; i++) {
            const CsLaneCall *own = call_at(member_at(lane, i), back + matcher->shifts[index][i]);
            if (!own)
                continue;
            CsExchange *alone = &g_array_index(exchanges, CsExchange, first++);
            alone->known = own->known;
            alone->sized = own->sized;
            alone->call = own->call;
        }
    }
}

static int compare_ends(gconstpointer a, gconstpointer b)
{
    return CS_COMPARE(((const CsExchange *)a)->end_ns, ((const CsExchange *)b)->end_ns);
}

/* Keeps an exchange whole unless some rank was done with it before starting an earlier one: then each could wait for
 * the other. `latest` is by rank, the last start of an earlier exchange. */
static void admit(CsProfile *profile, const CsExchange *exchange, gint64 *latest)
{
    for (int i = 0; i < exchange->count && exchange->count > 1; i++) {
        if (cs_gpu_op_trimmed_end(cs_exchange_kernel(profile, exchange, i)) <= latest[exchange->kernels[i].from]) {
            add_apart(profile, exchange, profile->exchanges);
            return;
        }
    }
    for (int i = 0; i < exchange->count && exchange->count > 1; i++) {
        gint64 *start = &latest[exchange->kernels[i].from];
        *start = MAX(*start, cs_exchange_kernel(profile, exchange, i)->trimmed_start);
    }
    g_array_append_vals(profile->exchanges, exchange, 1);
}

void cs_matching_run(CsProfile *profile)
{
    g_autoptr(CsArena) scratch = cs_arena_new();
    g_autoptr(GArray) lanes = cs_lanes_find(profile);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(CsExchange));
    Matcher matcher = {profile, lanes, cs_arena_array(scratch, int *, lanes->len)};
    for (guint index = 0; index < lanes->len; index++) {
        const CsLane *lane = &g_array_index(lanes, CsLane, index);
        matcher.shifts[index] = cs_arena_array(scratch, int, lane->members->len);
        for (guint i = 1; i < lane->members->len && !lane->solitary; i++)
            matcher.shifts[index][i] = find_shift(profile, member_at(lane, 0), member_at(lane, i));
    }
    align_clocks(&matcher);
    for (guint index = 0; index < lanes->len; index++)
        match_lane(&matcher, index, found);
    g_array_sort(found, compare_ends);
    g_autofree gint64 *latest = g_new0(gint64, profile->ranks->len);
    profile->exchanges = g_array_new(FALSE, FALSE, sizeof(CsExchange));
    for (guint i = 0; i < found->len; i++)
        admit(profile, &g_array_index(found, CsExchange, i), latest);
    for (int index = 0; index < (int)profile->exchanges->len; index++) {
        const CsExchange *exchange = cs_profile_exchange(profile, index);
        for (int i = 0; i < exchange->count; i++)
            cs_exchange_kernel(profile, exchange, i)->exchange = index;
    }
}
