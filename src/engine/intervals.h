/* Sets of times, as sorted intervals that do not touch. */
#pragma once

#include "base/sort.h"

/* Neither is negative. It sorts as a CsKeyed. */
typedef union {
    struct {
        gint64 start, end;
    };
    CsKeyed keyed;
} CsInterval;

GArray *cs_intervals_new(void);

/* Adds in any order, ignoring empty ones. cs_intervals_merge then makes a set of them. */
void cs_intervals_add(GArray *intervals, gint64 start, gint64 end);

/* Joins intervals that touch, and returns the total length. */
gint64 cs_intervals_merge(GArray *intervals);

/* Appends to `out`, if given, the parts of [start, end) that a set does not cover, and returns their length. */
gint64 cs_intervals_uncovered(const GArray *set, gint64 start, gint64 end, GArray *out);
