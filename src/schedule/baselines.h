/* Orders that follow a fixed rule: no overlap at all, and PyTorch Inductor's passes.
 * Each rewrites `order`, a valid order of the role, in place. `ns` is each task's time when alone. */
#pragma once

#include "schedule/constraints.h"

typedef void (*CsBaseline)(const CsConstraints *constraints, const gint64 *ns, int *order);

/* Every wait straight after its communication. */
void cs_baseline_serial(const CsConstraints *constraints, const gint64 *ns, int *order);

/* The list schedulers: O(n log n). */
void cs_baseline_sink_waits(const CsConstraints *constraints, const gint64 *ns, int *order);
void cs_baseline_raise_comms(const CsConstraints *constraints, const gint64 *ns, int *order);
void cs_baseline_reorder_compute(const CsConstraints *constraints, const gint64 *ns, int *order);

/* Moves collectives up and waits down, one place at a time, while the peak memory does not grow. */
void cs_baseline_simple_overlap(const CsConstraints *constraints, const gint64 *ns, int *order);
