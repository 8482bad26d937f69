/* Simulated runs, for `simulate` and `show`. `results` holds CsResult. */
#pragma once

#include "engine/result.h"
#include "report/render.h"

/* The runs side by side, and why the fastest takes what it does. `in_full` explains each run, at length. */
void cs_report_results(GString *out, const GPtrArray *results, CsFormat format, gboolean in_full);

/* One result's keys, inside a map that is open. */
void cs_report_result_json(CsJson *json, const CsResult *result);
