/* Measured collectives in order: a sweep is the rows of one setup, and a point is the repeats of one size in it. */
#pragma once

#include "calibrate/measurements.h"

typedef struct {
    guint first, count;       /* in `order` */
    const CsMeasurement *row; /* one of them */
    double time_us;           /* their median */
    guint before, after;      /* how many points of its sweep are smaller, and larger */
} CsSweepPoint;

typedef struct {
    GPtrArray *order; /* the usable CsMeasurements of collectives, by setup, size and time */
    GArray *points;
} CsSweeps;

CsSweeps cs_sweeps_of(const CsMeasurements *measurements);
void cs_sweeps_clear(CsSweeps *sweeps);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsSweeps, cs_sweeps_clear)

/* Marks the rows that are far slower than their repeats, than larger sizes, or for each byte than their neighbours. */
void cs_sweeps_mark_spikes(CsMeasurements *measurements);

static inline const CsSweepPoint *cs_sweeps_point(const CsSweeps *sweeps, guint index)
{
    return &g_array_index(sweeps->points, CsSweepPoint, index);
}
