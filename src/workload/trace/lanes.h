/* Works out what each communication kernel of a profile is, and on which group. A lane is one sequence of calls that
 * the ranks of a group share. */
#pragma once

#include "workload/trace/matching.h"

/* In the ends of one collective's kernels, this much says nothing against their being one. */
enum { CS_END_JITTER_NS = 50000 };

typedef struct {
    int op;
    const CsGpuOp *kernel;
    gboolean known, sized;
    CsCall call;
} CsLaneCall;

typedef struct {
    int rank; /* an index */
    GArray *calls;
    int shift; /* how many more calls than the first member it recorded at the end */
} CsLaneMember;

typedef struct {
    int group;
    gboolean solitary; /* its calls involve only some of the group, and which is not known */
    GArray *members;   /* the ranks that have calls, ascending */
} CsLane;

/* Returns an array of CsLane, and fills in the profile's groups and world. */
GArray *cs_lanes_find(CsProfile *profile);

static inline CsLaneMember *cs_lane_member(const CsLane *lane, guint index)
{
    return &g_array_index(lane->members, CsLaneMember, index);
}

/* Counted from the end, or NULL. */
static inline const CsLaneCall *cs_lane_call(const CsLaneMember *member, int back)
{
    int length = (int)member->calls->len;
    return back >= 0 && back < length ? &g_array_index(member->calls, CsLaneCall, length - 1 - back) : NULL;
}

/* Whether two calls can be one, by their kinds and sizes. */
gboolean cs_lane_calls_agree(const CsLaneCall *a, const CsLaneCall *b);

/* Whether the trace leaves it open that a call involves all of its lane's group. */
gboolean cs_lane_is_guess(const CsProfile *profile, const CsLane *lane, const CsLaneCall *call);

/* Whether kernels that end so far apart bear out the guess that they are one collective. */
gboolean cs_lane_end_together(gint64 apart_ns, gint64 least_duration_ns);
