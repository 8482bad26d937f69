/* Memory along one role's order, as PyTorch counts it: a task allocates its results where it is issued, and then frees
 * what it was last to use. The engine lets queued communication allocate later, so its peak is never higher. */
#pragma once

#include "program/program.h"

typedef struct {
    const CsRole *role;
    gint64 resident;           /* before the step */
    gint64 *allocated, *freed; /* by task */
    int *last_user;            /* by buffer; CS_NONE if it is kept */
    gint64 peak;               /* of the order that it was made from */
} CsFootprint;

CsFootprint cs_footprint_new(const CsRole *role, CsSpan order);
void cs_footprint_clear(CsFootprint *footprint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsFootprint, cs_footprint_clear)

/* Notes that `first` now comes after `second`, its neighbour. Costs the buffers of the two. */
void cs_footprint_swap(CsFootprint *footprint, int first, int second);

static inline gint64 cs_footprint_change(const CsFootprint *footprint, int task)
{
    return footprint->allocated[task] - footprint->freed[task];
}
