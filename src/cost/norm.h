/* How the cost models combine two times that partly overlap. */
#pragma once

#include <math.h>

/* Their sum at a power of 1, and nearer the longer one as the power grows. */
static inline double cs_norm(double a, double b, double power)
{
    double longer = fmax(a, b);
    return longer > 0 ? longer * pow(1 + pow(fmin(a, b) / longer, power), 1 / power) : 0;
}
