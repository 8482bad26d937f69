/* Measures one item of the plan. Every rank of the job makes the call, with the item's group open. */
#pragma once

#include "rank.h"

typedef struct {
    char json[512];      /* the results, as members */
    const char *skipped; /* why there are none, or NULL */
    double time_us;      /* 0 for an overlap */
    bool wrong;          /* its data check failed */
    bool refused;        /* NCCL refused it, after which the communicator is of no more use */
} BenchResult;

BenchResult bench_measure(BenchRank *rank, const BenchItem *item);
