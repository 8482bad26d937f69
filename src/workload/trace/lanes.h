/* Works out what each communication kernel of a profile is, and on which group. A lane is one sequence of calls that
 * the ranks of a group share. */
#pragma once

#include "workload/trace/matching.h"

typedef struct {
    int op;
    gboolean known, sized;
    CsCall call;
} CsLaneCall;

typedef struct {
    int rank; /* an index */
    GArray *calls;
} CsLaneMember;

typedef struct {
    int group;
    gboolean solitary; /* sends and receives whose peer is not known */
    GArray *members;   /* the ranks that have calls, ascending */
} CsLane;

/* Returns an array of CsLane, and fills in the profile's groups and world. */
GArray *cs_lanes_find(CsProfile *profile);
