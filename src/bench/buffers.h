/* The GPU memory that measurements work on. Every rank of the job makes these calls. */
#pragma once

#include "rank.h"

/* Takes what the plan needs, or as much of it as every GPU has room for. */
void bench_buffers_allocate(BenchRank *rank, const BenchPlan *plan);
void bench_buffers_free(BenchRank *rank);

bool bench_buffers_hold(const BenchRank *rank, const BenchItem *item);

/* Where in a buffer the nth call works. Calls take turns through all of it, so that L2 does not hold their data. */
size_t bench_buffers_offset(size_t buffer_bytes, size_t call_bytes, size_t nth);
