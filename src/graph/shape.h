/* The shape and type of a tensor. */
#pragma once

#include "base/dtype.h"

enum { CS_MOST_DIMS = 10, CS_NOT_A_TENSOR = -1 };

typedef struct {
    int rank; /* CS_NOT_A_TENSOR for a list, a number or a value of unknown size */
    gint64 dims[CS_MOST_DIMS];
} CsShape;

typedef struct {
    CsDtype dtype;
    CsShape shape;
} CsType;

/* 0 for what is not a tensor. Both saturate (see arith.h). */
gint64 cs_shape_elements(const CsShape *shape);
gint64 cs_type_bytes(const CsType *type);

gboolean cs_shape_equal(const CsShape *a, const CsShape *b);
void cs_shape_remove(CsShape *shape, int dim);
void cs_shape_insert(CsShape *shape, int dim, gint64 length);

/* A flat tensor of that many bytes, of `dtype` if its size divides them. */
CsType cs_type_of_bytes(gint64 bytes, CsDtype dtype);

typedef struct {
    char text[256];
} CsTypeLabel;

/* "bf16[8192, 4096]", or nothing for what is not a tensor. */
CsTypeLabel cs_type_label(const CsType *type);

static inline gboolean cs_type_is_tensor(const CsType *type)
{
    return type->shape.rank != CS_NOT_A_TENSOR;
}
