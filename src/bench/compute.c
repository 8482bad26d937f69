#include "compute.h"

#include "buffers.h"
#include "kernels.h"

/* What cuBLAS's manual advises from Hopper on. */
#define WORKSPACE_BYTES (32 * BENCH_MIB)

enum { X, Y, OUT };

/* Operands are random, because on zeros a GPU draws less power and runs at a higher clock than in training. The mask
 * lets through the sign, the mantissa and the exponent's low bits, for magnitudes below 2 that are never subnormal. */
static const struct {
    cudaDataType_t operand, result;
    cublasComputeType_t arithmetic;
    uint32_t mask, bits;
} types[BENCH_DTYPE_COUNT] = {
    [BENCH_BF16] = {CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F, 0x81ff81ff, 0x3e003e00},
    [BENCH_FP16] = {CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F, 0x8fff8fff, 0x30003000},
    [BENCH_FP8] = {CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F, 0x9f9f9f9f, 0x20202020},
    [BENCH_FP32] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 0x81ffffff, 0x3e000000},
};

void bench_compute_start(BenchRank *rank)
{
    bench_rank_begin(rank, "starting cuBLAS");
    BENCH_BLAS(rank, cublasLtCreate(&rank->blas));
    BENCH_CUDA(rank, cudaMalloc(&rank->workspace, WORKSPACE_BYTES));
}

void bench_compute_stop(BenchRank *rank)
{
    BENCH_BLAS(rank, cublasLtDestroy(rank->blas));
    BENCH_CUDA(rank, cudaFree(rank->workspace));
}

/* A linear layer as PyTorch runs it: input[m, k] times the transpose of weights[n, k], by rows. cuBLAS goes by columns,
 * so to it that is the transpose of a k by n matrix times a k by m one, the one layout that fp8 has on all GPUs. */
static bool prepare_gemm(BenchRank *rank, BenchCompute *gemm)
{
    const BenchKernel *kernel = gemm->kernel;
    int least_capability = kernel->dtype == BENCH_FP8 ? 89 : kernel->dtype == BENCH_FP16 ? 0 : 80;
    if (rank->machine.compute_capability < least_capability)
        return false;
    const int32_t transpose = CUBLAS_OP_T;
    cudaDataType_t operand = types[kernel->dtype].operand, result = types[kernel->dtype].result;
    BENCH_BLAS(rank, cublasLtMatmulDescCreate(&gemm->operation, types[kernel->dtype].arithmetic, CUDA_R_32F));
    BENCH_BLAS(rank, cublasLtMatmulDescSetAttribute(gemm->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose,
                                                    sizeof transpose));
    BENCH_BLAS(rank, cublasLtMatrixLayoutCreate(&gemm->weights, operand, kernel->k, kernel->n, kernel->k));
    BENCH_BLAS(rank, cublasLtMatrixLayoutCreate(&gemm->input, operand, kernel->k, kernel->m, kernel->k));
    BENCH_BLAS(rank, cublasLtMatrixLayoutCreate(&gemm->output, result, kernel->n, kernel->m, kernel->n));

    const uint64_t workspace_bytes = WORKSPACE_BYTES;
    cublasLtMatmulPreference_t preference = NULL;
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    BENCH_BLAS(rank, cublasLtMatmulPreferenceCreate(&preference));
    BENCH_BLAS(rank, cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                          &workspace_bytes, sizeof workspace_bytes));
    cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(rank->blas, gemm->operation, gemm->weights, gemm->input,
                                                           gemm->output, gemm->output, preference, 1, &best, &found);
    BENCH_BLAS(rank, cublasLtMatmulPreferenceDestroy(preference));
    if (status == CUBLAS_STATUS_NOT_SUPPORTED)
        return false;
    bench_rank_check_blas(rank, status, "cublasLtMatmulAlgoGetHeuristic");
    if (!found || best.state != CUBLAS_STATUS_SUCCESS)
        return false;
    gemm->algorithm = best.algo;
    return true;
}

bool bench_compute_prepare(BenchRank *rank, const BenchKernel *kernel, BenchCompute *compute)
{
    *compute = (BenchCompute){.kernel = kernel};
    BenchDtype dtype = kernel->kind == BENCH_GEMM ? kernel->dtype : BENCH_FP32;
    size_t words = rank->operand_bytes / sizeof(uint32_t);
    for (int i = X; i <= Y; i++) {
        BenchKernelArgs noise = {.out = rank->operands[i],
                                 .words = words,
                                 .pattern = {.start = i * words},
                                 .mask = types[dtype].mask,
                                 .bits = types[dtype].bits};
        BENCH_CUDA(rank, bench_kernel_launch(BENCH_KERNEL_NOISE, noise, rank->streams[BENCH_COMPUTE]));
    }
    bench_rank_wait(rank);
    return !bench_rank_agree(rank, kernel->kind == BENCH_GEMM && !prepare_gemm(rank, compute));
}

void bench_compute_clear(BenchRank *rank, BenchCompute *compute)
{
    if (!compute->operation)
        return;
    BENCH_BLAS(rank, cublasLtMatrixLayoutDestroy(compute->weights));
    BENCH_BLAS(rank, cublasLtMatrixLayoutDestroy(compute->input));
    BENCH_BLAS(rank, cublasLtMatrixLayoutDestroy(compute->output));
    BENCH_BLAS(rank, cublasLtMatmulDescDestroy(compute->operation));
}

/* Each call takes the next stretch of its buffer, so that it does not find in L2 what the last one left there. */
static char *next_operand(const BenchRank *rank, const BenchCompute *compute, int operand, size_t bytes)
{
    return rank->operands[operand] + bench_buffers_offset(rank->operand_bytes, bytes, compute->queued);
}

static void queue_gemm(BenchRank *rank, void *state)
{
    BenchCompute *gemm = state;
    const float one = 1, zero = 0;
    BenchGemmBytes bytes = bench_plan_gemm_bytes(gemm->kernel);
    const char *weights = next_operand(rank, gemm, X, bytes.weights), *input = next_operand(rank, gemm, Y, bytes.input);
    char *output = next_operand(rank, gemm, OUT, bytes.output);
    gemm->queued++;
    BENCH_BLAS(rank, cublasLtMatmul(rank->blas, gemm->operation, &one, weights, gemm->weights, input, gemm->input,
                                    &zero, output, gemm->output, output, gemm->output, &gemm->algorithm,
                                    rank->workspace, WORKSPACE_BYTES, rank->streams[BENCH_COMPUTE]));
}

static void queue_own(BenchRank *rank, void *state)
{
    BenchCompute *compute = state;
    const BenchKernel *kernel = compute->kernel;
    BenchKernelId id = BENCH_KERNEL_EMPTY;
    BenchKernelArgs args = {.words = kernel->array_bytes / sizeof(float)};
    if (kernel->kind != BENCH_LAUNCH) {
        id = kernel->kind == BENCH_COPY ? BENCH_KERNEL_COPY : BENCH_KERNEL_POINTWISE;
        args.x = next_operand(rank, compute, X, kernel->array_bytes);
        args.y = next_operand(rank, compute, Y, kernel->array_bytes);
        args.out = next_operand(rank, compute, OUT, kernel->array_bytes);
        compute->queued++;
    }
    BENCH_CUDA(rank, bench_kernel_launch(id, args, rank->streams[BENCH_COMPUTE]));
}

BenchWork bench_compute_work(BenchCompute *compute)
{
    return (BenchWork){compute->kernel->kind == BENCH_GEMM ? queue_gemm : queue_own, compute, BENCH_COMPUTE};
}
