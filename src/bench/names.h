/* What can be measured, and its names on the command line and in the output. Each list ends in NULL. */
#pragma once

#include <stdbool.h>

typedef enum { BENCH_LAUNCH, BENCH_COPY, BENCH_POINTWISE, BENCH_GEMM, BENCH_COLLECTIVE, BENCH_OVERLAP } BenchKind;

typedef enum {
    BENCH_ALL_REDUCE,
    BENCH_ALL_GATHER,
    BENCH_REDUCE_SCATTER,
    BENCH_BROADCAST,
    BENCH_REDUCE,
    BENCH_ALL_TO_ALL,
    BENCH_SEND_RECV,
    BENCH_COLLECTIVE_COUNT,
} BenchCollective;

typedef enum { BENCH_ALL, BENCH_NODE, BENCH_RAIL, BENCH_HALF, BENCH_GROUP_COUNT } BenchGroup;

typedef enum {
    BENCH_AUTO,
    BENCH_RING,
    BENCH_TREE,
    BENCH_NVLS,
    BENCH_NVLS_TREE,
    BENCH_PAT,
    BENCH_COLLNET_DIRECT,
    BENCH_COLLNET_CHAIN,
    BENCH_ALGORITHM_COUNT,
} BenchAlgorithm;

typedef enum { BENCH_SIMPLE, BENCH_LL128, BENCH_LL, BENCH_PROTOCOL_COUNT } BenchProtocol;
typedef enum { BENCH_BF16, BENCH_FP16, BENCH_FP8, BENCH_FP32, BENCH_DTYPE_COUNT } BenchDtype;

extern const char *const bench_kind_names[];
extern const char *const bench_collective_names[];
extern const char *const bench_group_names[];
extern const char *const bench_algorithm_names[];
extern const char *const bench_protocol_names[];
extern const char *const bench_dtype_names[];

/* As NCCL_ALGO spells them. NCCL_PROTO takes our names. */
extern const char *const bench_nccl_algorithm_names[];

/* A set has a bit for each member. */
static inline bool bench_has(unsigned set, unsigned member)
{
    return (set >> member & 1U) != 0;
}

static inline int bench_dtype_bytes(BenchDtype dtype)
{
    return dtype == BENCH_FP32 ? 4 : dtype == BENCH_FP8 ? 1 : 2;
}
