/* A row of numbers with additions to ranges and maxima over ranges, each in O(log n). */
#pragma once

#include <glib.h>

typedef struct {
    int leaves;
    gint64 *highest, *added; /* by tree node: the maximum below it, and what was added to all of it */
} CsOccupancy;

CsOccupancy cs_occupancy_new(const gint64 *values, int count);
void cs_occupancy_clear(CsOccupancy *occupancy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsOccupancy, cs_occupancy_clear)

/* Ranges are from `first` up to, but not including, `past`. The maximum of an empty one is far below zero. */
void cs_occupancy_add(CsOccupancy *occupancy, int first, int past, gint64 amount);
gint64 cs_occupancy_max(const CsOccupancy *occupancy, int first, int past);
