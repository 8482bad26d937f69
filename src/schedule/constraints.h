/* What an order of a role must respect: its own edges, and order-only ones that keep ranks in step. */
#pragma once

#include "program/program.h"

typedef enum {
    /* Collectives may pass each other, which is safe only if every rank does the same. Sends and receives keep
     * their order for each peer, and so do the calls on a group that has blocking ones. */
    CS_ORDER_FREE,
    /* Communication keeps its order, as in PyTorch's schedulers. */
    CS_ORDER_CHAINED,
    /* In addition, a wait stays behind the communication that was issued before it. No rank then waits for more than
     * it did before any issue, so a program that finishes in its own order finishes in every such order. */
    CS_ORDER_GUARDED,
} CsOrderRule;

typedef struct {
    const CsRole *role;
    CsLists before, after;
} CsConstraints;

CsConstraints cs_constraints_new(const CsRole *role, CsOrderRule rule);
void cs_constraints_clear(CsConstraints *constraints);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsConstraints, cs_constraints_clear)

/* For each task, how many come before it. */
int *cs_constraints_count(const CsConstraints *constraints);

/* Moves the task at one position of a valid order to another, and takes along what must stay before or after it.
 * Costs the edges of the tasks in between. `marks` has a zero for each task, and has again afterwards. */
void cs_constraints_drag(const CsConstraints *constraints, int *order, int from, int to, int *marks);
