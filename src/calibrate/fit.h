/* Fits the `fitted` estimator's parameters to measured times.
 *
 * It minimises a robust loss on the logarithm of each ratio, plus a pull towards the priors, by Levenberg-Marquardt
 * (cminpack). Parameters are mapped so that none can leave its bounds, and one that no sample depends on stays at its
 * prior. An iteration costs samples times parameters evaluations of the model. */
#pragma once

#include "cost/fitted_model.h"

typedef struct {
    CsFittedShape shape;
    double time_us;
    double weight; /* those of one independent source, such as a cluster, add up to about 1 */
} CsSample;

/* The sample for a measured call, under the choice that the communicator's estimator makes. Its weight is 1. */
gboolean cs_fit_sample(const CsCommunicator *comm, const CsCall *call, double time_us, CsSample *sample,
                       GError **error);

/* Starts from `priors->usual`. */
CsFittedParams cs_fit_run(const CsFittedPriors *priors, const GArray *samples);

double cs_fit_predict(const CsFittedParams *params, const CsSample *sample);
