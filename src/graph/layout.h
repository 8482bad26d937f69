/* Where a view's elements lie in the storage that it aliases. */
#pragma once

#include "graph/graph.h"

typedef struct {
    gboolean known; /* otherwise only the shape means anything */
    CsShape shape;
    gint64 strides[CS_MOST_DIMS], offset;
} CsLayout;

CsLayout cs_layout_contiguous(CsShape shape);

/* Applies the view that `form` and the node's arguments describe. Fails if the arguments do not suit the shape.
 * A reshape or an expansion without a `size`, and any view that is not modelled, takes the node's own shape. */
gboolean cs_layout_view(CsLayout *layout, CsOpForm form, const CsNode *node, GError **error);

gboolean cs_layout_is_contiguous(const CsLayout *layout);
gboolean cs_layout_equal(const CsLayout *a, const CsLayout *b);

/* Whether two of its elements may be one and the same, as in an expanded tensor. */
gboolean cs_layout_repeats(const CsLayout *layout);

/* The range of the storage that it may touch. All of it, if the layout is not known. */
void cs_layout_extent(const CsLayout *layout, gint64 *first, gint64 *past);
