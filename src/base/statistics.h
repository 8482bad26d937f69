/* Quantiles of an array of double. */
#pragma once

#include <math.h>

#include "base/lists.h"

static inline GArray *cs_statistics_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

static inline int cs_statistics_compare(gconstpointer a, gconstpointer b)
{
    return CS_COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts the values, and interpolates between the nearest two. NAN if there are none. */
static inline double cs_statistics_quantile(GArray *values, double share)
{
    if (!values->len)
        return NAN;
    g_array_sort(values, cs_statistics_compare);
    double place = share * (values->len - 1), low = g_array_index(values, double, (guint)place);
    return low + (place - floor(place)) * (g_array_index(values, double, (guint)ceil(place)) - low);
}
