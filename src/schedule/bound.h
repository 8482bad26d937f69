/* A lower bound on the step time, over all orders and bucketings, whatever the memory.
 *
 * Each task gets a head, before which it cannot start, and a tail, which must follow its end: the longest chain across
 * ranks, raised where nearby predecessors must queue on one stream. Each stream is then scheduled as well as it could
 * be if tasks could be interrupted (Jackson's rule). The compute stream also carries the toll of all communication.
 * O(n log n), plus a fixed amount of work spread over the tasks. */
#pragma once

#include "engine/job.h"

gint64 cs_bound_find(const CsJob *job, gboolean bucketing);
