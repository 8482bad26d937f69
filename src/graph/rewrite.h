/* Rebuilds a graph node by node. Beginning empties the graph; the pass then keeps, replaces or drops each old node in
 * turn, and may add new ones; ending marks the outputs again. */
#pragma once

#include "graph/graph.h"

typedef struct {
    CsGraph *graph;
    CsGraph *old;
    int *now; /* by old node: the new node that holds its value, or CS_NONE */
} CsRewrite;

CsRewrite cs_rewrite_begin(CsGraph *graph);
void cs_rewrite_end(CsRewrite *rewrite);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsRewrite, cs_rewrite_end)

/* A copy of an old node whose inputs are new nodes. Its inputs are its own, and may be edited. */
CsNode cs_rewrite_take(CsRewrite *rewrite, int old);

/* Adds a node as the value of an old one. */
int cs_rewrite_put(CsRewrite *rewrite, int old, const CsNode *node);
int cs_rewrite_keep(CsRewrite *rewrite, int old);

/* Drops what reaches no output and has no effect of its own. */
void cs_rewrite_drop_dead(CsGraph *graph);

static inline void cs_rewrite_set_input(const CsNode *taken, int index, int input)
{
    ((int *)taken->inputs.items)[index] = input;
}
