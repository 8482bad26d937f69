/* The type of an op's result, for front ends that do not state it. */
#pragma once

#include "graph/graph.h"

/* Checks the node's inputs, and sets its shape unless it has one. Its dtype is set unless `keep_dtype`.
 * An op with several results (a norm, a dropout, max along a dimension) stands for the first of them;
 * a convolution's backward stands for the gradient of its weight. */
gboolean cs_infer_type(const CsGraph *graph, CsNode *node, gboolean keep_dtype, GError **error);

/* The view that a scatter writes through. */
CsOpForm cs_infer_scatter_view(const CsNode *scatter);

/* One of a convolution's `stride`, `padding` and `dilation`, along a spatial dimension. */
gint64 cs_infer_convolution_step(const CsNode *node, const char *key, int spatial);
