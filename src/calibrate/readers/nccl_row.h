/* A row of an nccl-tests table, in any of its layouts and however other output has cut it.
 *
 * A row starts with `size count type`. Each half of it has `time algbw busbw`, which is recognised by its arithmetic
 * and not by its column, so a damaged number is never taken for a time. */
#pragma once

#include "calibrate/readers/nccl_words.h"
#include "cost/collective.h"

typedef struct {
    int line;
    gint64 size, count;
    CsDtype dtype;
    CsReduction reduction;
    gboolean reduces, rooted;
    int halves;                   /* read so far: out of place, then in place */
    double time_us, algbw, busbw; /* of the first half */
    double wrong[2];              /* wrong values, or in old logs the largest error; NAN if they were not checked */
    gboolean unchecked_in_place;  /* while the first half was checked: the mark of all-to-all and send/recv */
} CsNcclRow;

/* Each returns the number of words that it took, from `at`; 0 if they are not its kind. */
guint cs_nccl_row_start(CsNcclRow *row, const GPtrArray *words, guint at);
guint cs_nccl_row_add_half(CsNcclRow *row, const GPtrArray *words, guint at);

/* Into how many parts of `count` elements the size is cut, or 0 if the row is empty. */
gint64 cs_nccl_row_parts(const CsNcclRow *row);

enum { CS_NCCL_UNKNOWN = -1, CS_NCCL_UNPRICED = -2 };

/* The CsCollective that the columns show, or one of the above. */
int cs_nccl_row_collective(const CsNcclRow *row);

/* The least and the most ranks that the columns allow. */
void cs_nccl_row_ranks(const CsNcclRow *row, int collective, int *least, int *most);
