/* Our own GPU kernels. All take the same arguments, and work on 32-bit words. */
#pragma once

#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    BENCH_KERNEL_EMPTY,
    BENCH_KERNEL_COPY,      /* out = x */
    BENCH_KERNEL_POINTWISE, /* out = x / 2 + y */
    BENCH_KERNEL_NOISE,     /* out = random bits under `mask`, with `bits` set */
    BENCH_KERNEL_FILL,      /* out = the pattern */
    BENCH_KERNEL_CHECK,     /* out[0] = 1 if x is not the pattern; else it is left as it was */
    BENCH_KERNEL_HOLD,      /* keeps its stream waiting for `cycles` */
    BENCH_KERNEL_COUNT,
} BenchKernelId;

/* Each rank has an endless row of small whole numbers, whose sums are exact. A pattern is a stretch of the sum of some
 * ranks' rows. If `part` is not 0 it is made of such stretches of that length, each from the next rank. */
typedef struct {
    size_t start, part;
    int first_rank, ranks;
} BenchPattern;

typedef struct {
    void *out;
    const void *x, *y;
    size_t words; /* copy and pointwise need a multiple of 4, and buffers aligned to 16 bytes */
    BenchPattern pattern;
    uint32_t mask, bits;
    long long cycles;
} BenchKernelArgs;

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t bench_kernel_launch(BenchKernelId id, BenchKernelArgs args, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
