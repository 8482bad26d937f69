/* Turns what the fitted tables leave unexplained into the curves of cost/correction.h. */
#pragma once

#include "calibrate/sweeps.h"
#include "cost/estimator.h"

/* Appends to an array of CsCurve. The model has the fitted tables and no curves, and can run every point. */
void cs_curves_fit(CsCostModel *model, const CsSweeps *sweeps, GArray *curves);
