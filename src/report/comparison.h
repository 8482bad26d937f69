/* Runs side by side: the inputs in which they differ, and then their results. */
#pragma once

#include "report/render.h"
#include "store/inputs.h"

/* `results` holds CsResult, and `inputs` an array of CsStoreInput for each. Changes are against the first run. */
void cs_report_comparison(GString *out, const GPtrArray *results, const GPtrArray *inputs, CsFormat format);
