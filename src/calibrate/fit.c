#include "calibrate/fit.h"

#include <cminpack.h>
#include <math.h>

/* Errors well under the scale count by their square, and larger ones ever less: a misconfigured run cannot drag the
 * fit. That loss has local minima, so the fit passes through these scales in turn. */
static const double robust_scales[] = {0.4, 0.1};

/* The cost of a parameter's being one unit from its prior, where the bounds are at infinity and one unit is about a
 * quarter of the way between them. It equals that of a whole cluster's being this far off. */
static const double prior_pull = 0.02;

enum { MOST_ITERATIONS = 25 };

typedef struct {
    CsFittedPriors priors;
    const GArray *samples;
    double scale;
    double start[CS_FITTED_PARAMS];
} Problem;

gboolean cs_fit_sample(const CsCommunicator *comm, const CsCall *call, double time_us, CsSample *sample, GError **error)
{
    CsEstimate choice;
    if (!cs_estimator_run(comm, call, &choice, error))
        return FALSE;
    *sample = (CsSample){cs_fitted_shape(comm, call, choice.algorithm, choice.protocol), time_us, 1};
    return TRUE;
}

double cs_fit_predict(const CsFittedParams *params, const CsSample *sample)
{
    double busy_us[CS_LINK_KINDS];
    return cs_fitted_latency_us(params, &sample->shape) + cs_fitted_transfer_us(params, &sample->shape, busy_us);
}

/* A logistic curve between the logarithms of the bounds. `x` is counted from the prior. */
static CsFittedParams decode(Problem *problem, const double *x)
{
    CsFittedParams params;
    for (int i = 0; i < CS_FITTED_PARAMS; i++) {
        double least = *cs_fitted_param(&problem->priors.least, i), most = *cs_fitted_param(&problem->priors.most, i);
        *cs_fitted_param(&params, i) = least * pow(most / least, 1 / (1 + exp(-problem->start[i] - x[i])));
    }
    return params;
}

static int residuals(void *data, int count G_GNUC_UNUSED, int params_count, const double *x, double *out,
                     int flag G_GNUC_UNUSED)
{
    Problem *problem = data;
    CsFittedParams params = decode(problem, x);
    for (int i = 0; i < params_count; i++)
        *out++ = prior_pull * x[i];
    for (guint i = 0; i < problem->samples->len; i++) {
        const CsSample *sample = &g_array_index(problem->samples, CsSample, i);
        double miss = log(cs_fit_predict(&params, sample) / sample->time_us) / problem->scale;
        *out++ = copysign(problem->scale * sqrt(sample->weight * log1p(miss * miss)), miss);
    }
    return 0;
}

CsFittedParams cs_fit_run(const CsFittedPriors *priors, const GArray *samples)
{
    Problem problem = {*priors, .samples = samples};
    double x[CS_FITTED_PARAMS] = {0}, scales[CS_FITTED_PARAMS], work[4][CS_FITTED_PARAMS];
    for (int i = 0; i < CS_FITTED_PARAMS; i++) {
        double usual = *cs_fitted_param(&problem.priors.usual, i);
        problem.start[i] = log(log(usual / *cs_fitted_param(&problem.priors.least, i)) /
                               log(*cs_fitted_param(&problem.priors.most, i) / usual));
        scales[i] = 1;
    }
    int count = (int)samples->len + CS_FITTED_PARAMS, evaluations, pivots[CS_FITTED_PARAMS];
    g_autofree double *values = g_new(double, count), *spare = g_new(double, count);
    g_autofree double *jacobian = g_new(double, (gsize)count *CS_FITTED_PARAMS);
    /* Scaling mode 2 keeps `scales`, so that a first step is at most one unit long. */

    for (gsize i = 0; i < G_N_ELEMENTS(robust_scales); i++) {
        problem.scale = robust_scales[i];
        lmdif(residuals, &problem, count, CS_FITTED_PARAMS, x, values, 1e-4, 1e-4, 0,
              MOST_ITERATIONS * (CS_FITTED_PARAMS + 1), 1e-8, scales, 2, 1, 0, &evaluations, jacobian, count, pivots,
              work[0], work[1], work[2], work[3], spare);
    }
    return decode(&problem, x);
}
