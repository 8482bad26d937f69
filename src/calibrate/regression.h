/* Robust least squares on bounded, positive parameters that have priors.
 *
 * It minimises a robust loss on each point's miss, plus a pull towards the usual values, by Levenberg-Marquardt
 * (cminpack). Parameters are mapped so that none can leave its bounds, and one that no point depends on stays as it is.
 * An iteration costs an evaluation of all points for each of the others. */
#pragma once

#include <glib.h>

typedef struct {
    int params, points;
    const double *least, *usual, *most; /* a usual value outside its bounds is moved just inside */
    const double *weights;              /* by point; those of one independent source add up to about 1. NULL: 1 each */
    /* The cost of a parameter's being one unit from its usual value, where the bounds are at infinity and one unit is
     * about a quarter of the way between them. It equals that of a whole source's being this far off. */
    double pull;
    double scale; /* misses well under this count by their square, and larger ones ever less */
    /* Fills in the logarithm of predicted over measured, for each point. */
    void (*evaluate)(const double *values, double *misses, gconstpointer data);
    gconstpointer data;
    gboolean by_ratio; /* a unit of the pull is a factor of e, whatever the bounds */
} CsRegression;

void cs_regression_run(const CsRegression *regression, double *values);
