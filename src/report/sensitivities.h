/* Results with what would help each of them most. */
#pragma once

#include "report/render.h"

/* `rankings` has an array of CsSensitivityRow for each CsResult of `results`. CSV holds the rankings alone. */
void cs_report_sensitivities(GString *out, const GPtrArray *results, const GPtrArray *rankings, CsFormat format,
                             gboolean in_full);
