/* The arithmetic of a node, and the call that a communication node makes. */
#pragma once

#include "graph/graph.h"

/* Attention is counted in full, as PyTorch's FLOP counter does, even if it is causal. */
double cs_work_flops(const CsGraph *graph, const CsNode *node);

/* All but the bytes, which depend on what is fused with it. */
CsKernel cs_work_kernel(const CsGraph *graph, const CsNode *node);

/* Returns whether the size is known. */
gboolean cs_work_call(const CsGraph *graph, const CsNode *node, CsCall *call);
