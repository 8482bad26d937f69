/* Tells, in words, the few changes from the program's order that hid the most communication. */
#pragma once

#include "engine/result.h"
#include "schedule/schedule.h"

/* `before` is the run in program order, and `after` the schedule's, both folded. A move's gain is the exposed time of
 * its call that went away, on the ranks of one class. */
void cs_moves_describe(const CsRun *before, const CsRun *after, const CsSchedule *schedule, CsResult *result);
