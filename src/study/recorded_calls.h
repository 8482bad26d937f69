/* A trace's collectives, with the bandwidth that they achieved and what the topology should achieve. */
#pragma once

#include "study/recording.h"

/* An array of CsCallRow, the longest in all first, whose text is in `arena`. A Chakra scenario has to be compiled. */
GArray *cs_recorded_calls_list(const CsScenario *scenario, CsArena *arena, GError **error);
