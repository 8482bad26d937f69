#include "graph/shape.h"

#include <string.h>

#include "base/arith.h"

gint64 cs_shape_elements(const CsShape *shape)
{
    gint64 elements = shape->rank != CS_NOT_A_TENSOR;
    for (int i = 0; i < shape->rank; i++)
        elements = cs_mul(elements, shape->dims[i]);
    return elements;
}

gint64 cs_type_bytes(const CsType *type)
{
    return cs_mul(cs_shape_elements(&type->shape), cs_dtype_bytes(type->dtype));
}

gboolean cs_shape_equal(const CsShape *a, const CsShape *b)
{
    return a->rank == b->rank && !memcmp(a->dims, b->dims, sizeof *a->dims * (gsize)MAX(0, a->rank));
}

void cs_shape_remove(CsShape *shape, int dim)
{
    shape->rank--;
    for (int i = dim; i < shape->rank; i++)
        shape->dims[i] = shape->dims[i + 1];
}

void cs_shape_insert(CsShape *shape, int dim, gint64 length)
{
    for (int i = shape->rank++; i > dim; i--)
        shape->dims[i] = shape->dims[i - 1];
    shape->dims[dim] = length;
}

CsType cs_type_of_bytes(gint64 bytes, CsDtype dtype)
{
    if (bytes % cs_dtype_bytes(dtype))
        dtype = CS_DTYPE_INT8;
    return (CsType){dtype, {1, {bytes / cs_dtype_bytes(dtype)}}};
}

CsTypeLabel cs_type_label(const CsType *type)
{
    CsTypeLabel label = {""};
    if (!cs_type_is_tensor(type))
        return label;
    int used = g_snprintf(label.text, sizeof label.text, "%s[", cs_dtype_name(type->dtype));
    for (int i = 0; i < type->shape.rank; i++)
        used += g_snprintf(label.text + used, sizeof label.text - (gsize)used, "%s%" G_GINT64_FORMAT, i ? ", " : "",
                           type->shape.dims[i]);
    g_strlcat(label.text, "]", sizeof label.text);
    return label;
}
