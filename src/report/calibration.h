/* What `calibrate show` and `calibrate fit` print. */
#pragma once

#include "calibrate/outcome.h"
#include "report/render.h"

/* The rows that passed their data check. In JSON the collectives are `results`, and the rest `kernels`. */
void cs_report_measurements(GString *out, const CsOutcome *outcome, CsFormat format);

void cs_report_fit(GString *out, const CsOutcome *outcome, CsFormat format);
