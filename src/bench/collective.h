/* A collective on the rank's group: fp32 sums, out of place, with rank 0 as the root. Every rank of the job makes these
 * calls. */
#pragma once

#include "timing.h"

typedef enum { BENCH_RIGHT, BENCH_WRONG, BENCH_UNAVAILABLE } BenchVerdict;

typedef struct {
    const BenchCall *call;
    size_t queued;
} BenchCollectiveState;

/* Runs the call once on known data, which also makes NCCL's connections. It comes before the other two. */
BenchVerdict bench_collective_check(BenchRank *rank, const BenchCall *call);

/* NCCL's own estimate in microseconds, on members. It is negative if there is none. */
double bench_collective_estimate(BenchRank *rank, const BenchCall *call);

BenchWork bench_collective_work(const BenchRank *rank, BenchCollectiveState *state);
