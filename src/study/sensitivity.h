/* What would help a step most: its schedule is simulated again, in the same order, with one thing better at a time. */
#pragma once

#include "study/scenario.h"

typedef struct {
    const char *change;
    gint64 step_ns, gain_ns;
    double share; /* of the step, that is gained */
} CsSensitivityRow;

extern const CsRecordType cs_sensitivity_type;

/* An array of CsSensitivityRow, the largest gain first. `index` is a schedule's, and `summary` its result. */
GArray *cs_sensitivity_rank(const CsScenario *scenario, int index, const CsSummary *summary, GError **error);
