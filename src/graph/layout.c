#include "graph/layout.h"

#include <string.h>

#include "base/arith.h"

CsLayout cs_layout_contiguous(CsShape shape)
{
    CsLayout layout = {.known = shape.rank != CS_NOT_A_TENSOR, .shape = shape};
    gint64 stride = 1;
    for (int i = shape.rank - 1; i >= 0; i--) {
        layout.strides[i] = stride;
        stride = cs_mul(stride, MAX(1, shape.dims[i]));
    }
    return layout;
}

static void remove_dim(CsLayout *layout, int dim)
{
    cs_shape_remove(&layout->shape, dim);
    for (int i = dim; i < layout->shape.rank; i++)
        layout->strides[i] = layout->strides[i + 1];
}

static void insert_dim(CsLayout *layout, int dim, gint64 length, gint64 stride)
{
    for (int i = layout->shape.rank; i > dim; i--)
        layout->strides[i] = layout->strides[i - 1];
    layout->strides[dim] = stride;
    cs_shape_insert(&layout->shape, dim, length);
}

static gboolean wanted_shape(const CsNode *node, CsShape *shape, GError **error)
{
    const CsAttr *size = cs_node_attr(node, "size");
    *shape = node->type.shape;
    if (!size || size->count > CS_MOST_DIMS)
        return shape->rank != CS_NOT_A_TENSOR || cs_fail(error, "needs a size of at most %d dimensions", CS_MOST_DIMS);
    shape->rank = size->count;
    for (int i = 0; i < size->count; i++) {
        shape->dims[i] = size->values[i];
        if (size->values[i] < -1)
            return cs_fail(error, "a size cannot be negative");
    }
    return TRUE;
}

static gboolean reshape(CsLayout *layout, const CsNode *node, GError **error)
{
    CsShape shape;
    if (!wanted_shape(node, &shape, error))
        return FALSE;
    gint64 elements = cs_shape_elements(&layout->shape);
    int free_dim = CS_NONE;
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] < 0 && free_dim != CS_NONE)
            return cs_fail(error, "only one dimension can be -1");
        free_dim = shape.dims[i] < 0 ? i : free_dim;
        shape.dims[i] = ABS(shape.dims[i]);
    }
    if (free_dim != CS_NONE)
        shape.dims[free_dim] = elements / MAX(1, cs_shape_elements(&shape));
    if (cs_shape_elements(&shape) != elements)
        return cs_fail(error, "that size does not hold the input's %" G_GINT64_FORMAT " elements", elements);
    if (cs_shape_equal(&shape, &layout->shape))
        return TRUE;
    CsLayout result = cs_layout_contiguous(shape);
    result.known = cs_layout_is_contiguous(layout);
    result.offset = layout->offset;
    if (cs_layout_repeats(layout))
        memset(result.strides, 0, sizeof result.strides);
    *layout = result;
    return TRUE;
}

static gboolean expand(CsLayout *layout, const CsNode *node, GError **error)
{
    CsShape shape;
    if (!wanted_shape(node, &shape, error))
        return FALSE;
    if (shape.rank < layout->shape.rank)
        return cs_fail(error, "cannot expand to fewer dimensions");
    while (layout->shape.rank < shape.rank)
        insert_dim(layout, 0, 1, 0);
    for (int i = 0; i < shape.rank; i++) {
        if (shape.dims[i] < 0 || shape.dims[i] == layout->shape.dims[i])
            continue;
        if (layout->shape.dims[i] != 1)
            return cs_fail(error, "only a dimension of length 1 can be expanded");
        layout->shape.dims[i] = shape.dims[i];
        layout->strides[i] = 0;
    }
    return TRUE;
}

static gboolean permute(CsLayout *layout, CsOpForm form, const CsNode *node, GError **error)
{
    CsLayout old = *layout;
    int rank = old.shape.rank, a = cs_node_dim(node, "dim0", 0, rank), b = cs_node_dim(node, "dim1", rank > 1, rank);
    const CsAttr *dims = cs_node_attr(node, "dims");
    if (form == CS_FORM_PERMUTE
            ? !dims || dims->count != rank || cs_node_reduced_dims(node, rank) != (1U << (guint)rank) - 1
            : rank && (a == CS_NONE || b == CS_NONE))
        return cs_fail(error, "the dimensions do not suit a tensor that has %d", rank);
    for (int i = 0; i < rank; i++) {
        int from = form == CS_FORM_PERMUTE ? (int)((dims->values[i] + rank) % rank) : i == a ? b : i == b ? a : i;
        layout->shape.dims[i] = old.shape.dims[from];
        layout->strides[i] = old.strides[from];
    }
    return TRUE;
}

static gint64 clamp_index(gint64 index, gint64 length)
{
    return index < 0 ? MAX(0, index + length) : MIN(index, length);
}

static gboolean narrow(CsLayout *layout, CsOpForm form, const CsNode *node, GError **error)
{
    int dim = cs_node_dim(node, "dim", 0, layout->shape.rank);
    if (dim == CS_NONE)
        return cs_fail(error, "dim is out of range for a tensor of %d dimensions", layout->shape.rank);
    gint64 length = layout->shape.dims[dim], step = cs_node_int(node, "step", 1);
    gint64 first = cs_node_int(node, form == CS_FORM_SELECT ? "index" : "start", 0);
    if (step < 1 || step > G_MAXINT || (form == CS_FORM_SELECT && (first >= length || first < -length)))
        return cs_fail(error, "the %s is out of range", form == CS_FORM_SELECT ? "index" : "step");
    first = clamp_index(first, length);
    layout->offset = cs_add(layout->offset, cs_mul(first, layout->strides[dim]));
    layout->shape.dims[dim] = cs_div_up(MAX(0, clamp_index(cs_node_int(node, "end", length), length) - first), step);
    layout->strides[dim] = cs_mul(layout->strides[dim], step);
    if (form == CS_FORM_SELECT)
        remove_dim(layout, dim);
    return TRUE;
}

static gboolean diagonal(CsLayout *layout, const CsNode *node, GError **error)
{
    int a = cs_node_dim(node, "dim1", 0, layout->shape.rank), b = cs_node_dim(node, "dim2", 1, layout->shape.rank);
    if (a == CS_NONE || b == CS_NONE || a == b)
        return cs_fail(error, "needs two different dimensions of its input");
    gint64 shift = CLAMP(cs_node_int(node, "offset", 0), -CS_TOO_LARGE, CS_TOO_LARGE);
    gint64 length = MIN(layout->shape.dims[a] - MAX(0, -shift), layout->shape.dims[b] - MAX(0, shift));
    gint64 stride = cs_add(layout->strides[a], layout->strides[b]);
    layout->offset = cs_add(layout->offset, cs_mul(ABS(shift), layout->strides[shift < 0 ? a : b]));
    remove_dim(layout, MAX(a, b));
    remove_dim(layout, MIN(a, b));
    insert_dim(layout, layout->shape.rank, MAX(0, length), stride);
    return TRUE;
}

static gboolean as_strided(CsLayout *layout, const CsNode *node, GError **error)
{
    const CsAttr *strides = cs_node_attr(node, "stride");
    if (!wanted_shape(node, &layout->shape, error))
        return FALSE;
    layout->offset = cs_node_int(node, "storage_offset", layout->offset);
    if (!strides || strides->count != layout->shape.rank || layout->offset < 0 || layout->offset > CS_TOO_LARGE)
        return cs_fail(error, "needs a stride for each dimension of its size, and an offset that is not negative");
    for (int i = 0; i < strides->count; i++) {
        if (strides->values[i] < 0 || layout->shape.dims[i] < 0)
            return cs_fail(error, "a size or a stride cannot be negative");
        layout->strides[i] = MIN(strides->values[i], CS_TOO_LARGE);
    }
    return TRUE;
}

static gboolean change_unit_dims(CsLayout *layout, CsOpForm form, const CsNode *node, GError **error)
{
    int rank = layout->shape.rank + (form == CS_FORM_UNSQUEEZE), dim = cs_node_dim(node, "dim", 0, MAX(1, rank));
    if (dim == CS_NONE || rank > CS_MOST_DIMS)
        return cs_fail(error, "dim is out of range");
    if (form == CS_FORM_UNSQUEEZE)
        insert_dim(layout, dim, 1, 1);
    for (int i = rank - 1; i >= 0 && form == CS_FORM_SQUEEZE; i--)
        if (layout->shape.dims[i] == 1 && cs_node_reduced_dims(node, rank) >> (guint)i & 1U)
            remove_dim(layout, i);
    return TRUE;
}

gboolean cs_layout_view(CsLayout *layout, CsOpForm form, const CsNode *node, GError **error)
{
    if (layout->shape.rank == CS_NOT_A_TENSOR)
        return form == CS_FORM_ALIAS || cs_fail(error, "its input has no shape");
    switch (form) {
    case CS_FORM_RESHAPE:
        return reshape(layout, node, error);
    case CS_FORM_EXPAND:
        return expand(layout, node, error);
    case CS_FORM_TRANSPOSE:
    case CS_FORM_PERMUTE:
        return permute(layout, form, node, error);
    case CS_FORM_SLICE:
    case CS_FORM_SELECT:
        return narrow(layout, form, node, error);
    case CS_FORM_DIAGONAL:
        return diagonal(layout, node, error);
    case CS_FORM_AS_STRIDED:
        return as_strided(layout, node, error);
    case CS_FORM_SQUEEZE:
    case CS_FORM_UNSQUEEZE:
        return change_unit_dims(layout, form, node, error);
    default:
        if (form == CS_FORM_SPLIT ||
            (cs_type_is_tensor(&node->type) && !cs_shape_equal(&node->type.shape, &layout->shape))) {
            *layout = cs_layout_contiguous(node->type.shape);
            layout->known = FALSE;
        }
        return TRUE;
    }
}

gboolean cs_layout_is_contiguous(const CsLayout *layout)
{
    CsLayout dense = cs_layout_contiguous(layout->shape);
    dense.offset = layout->offset;
    return cs_layout_equal(layout, &dense);
}

gboolean cs_layout_equal(const CsLayout *a, const CsLayout *b)
{
    if (!a->known || !b->known || a->offset != b->offset || !cs_shape_equal(&a->shape, &b->shape))
        return FALSE;
    for (int i = 0; i < a->shape.rank; i++)
        if (a->shape.dims[i] > 1 && a->strides[i] != b->strides[i])
            return FALSE;
    return TRUE;
}

gboolean cs_layout_repeats(const CsLayout *layout)
{
    /* Elements are distinct for sure when each stride steps over all that the smaller ones reach. */
    for (int i = 0; i < layout->shape.rank; i++) {
        gint64 reach = 0;
        for (int j = 0; j < layout->shape.rank; j++)
            if (layout->strides[j] < layout->strides[i] || (layout->strides[j] == layout->strides[i] && j < i))
                reach = cs_add(reach, cs_mul(MAX(0, layout->shape.dims[j] - 1), layout->strides[j]));
        if (layout->shape.dims[i] > 1 && layout->strides[i] <= reach)
            return TRUE;
    }
    return FALSE;
}

void cs_layout_extent(const CsLayout *layout, gint64 *first, gint64 *past)
{
    *first = layout->known ? layout->offset : 0;
    *past = layout->known ? cs_add(layout->offset, 1) : CS_TOO_LARGE;
    for (int i = 0; i < layout->shape.rank; i++)
        *past = cs_add(*past, cs_mul(MAX(0, layout->shape.dims[i] - 1), layout->strides[i]));
}
