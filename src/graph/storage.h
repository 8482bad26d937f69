/* Which values alias: each value's storage is the node that allocated it. Linear in the graph. */
#pragma once

#include "graph/layout.h"

/* The node whose value a node aliases, or CS_NONE if it has storage of its own. */
int cs_storage_source(const CsGraph *graph, const CsNode *node);

/* By node. */
int *cs_storage_roots(const CsGraph *graph);
CsLayout *cs_storage_layouts(const CsGraph *graph);

/* The inputs whose elements a node reads or writes: none for a view, or for an op that takes only a shape. */
CsSpan cs_storage_accessed(const CsNode *node);

/* For each root, whether some node writes to its storage in place. */
int *cs_storage_written(const CsGraph *graph, const int *roots);
