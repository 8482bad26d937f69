/* A row of numbers with additions to ranges and maxima over ranges, each in O(log n). */
#pragma once

#include <glib.h>

typedef struct {
    int leaves;
    gint64 *highest, *added; /* by tree node: the maximum below it, and what was added to all of it */
} CsProfile;

CsProfile cs_profile_new(const gint64 *values, int count);
void cs_profile_clear(CsProfile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsProfile, cs_profile_clear)

/* Ranges are from `first` up to, but not including, `past`. The maximum of an empty one is far below zero. */
void cs_profile_add(CsProfile *profile, int first, int past, gint64 amount);
gint64 cs_profile_max(const CsProfile *profile, int first, int past);
