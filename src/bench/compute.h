/* A kernel that is ready to be timed: one of ours, or a GEMM by cuBLASLt. */
#pragma once

#include "timing.h"

typedef struct {
    const BenchKernel *kernel;
    size_t queued;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t weights, input, output;
    cublasLtMatmulAlgo_t algorithm;
} BenchCompute;

void bench_compute_start(BenchRank *rank);
void bench_compute_stop(BenchRank *rank);

/* Every rank of the job calls this. It fails if cuBLAS has no such kernel for the GPU; `compute` must be cleared
 * anyway. */
bool bench_compute_prepare(BenchRank *rank, const BenchKernel *kernel, BenchCompute *compute);
void bench_compute_clear(BenchRank *rank, BenchCompute *compute);

BenchWork bench_compute_work(BenchCompute *compute);
