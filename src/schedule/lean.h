/* Orders that spare memory: whatever frees at least as much as it allocates runs as soon as it can. Linear. */
#pragma once

#include "schedule/constraints.h"

/* The rest runs in program order, or with `on_demand` only when a later task needs it. */
void cs_lean_build(const CsConstraints *constraints, gboolean on_demand, int *order);
