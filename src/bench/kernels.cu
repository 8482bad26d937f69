/* This keeps to what is also C, so that the tests can run the same kernels on a CPU. */
#include "kernels.h"

enum { THREADS = 256, WORDS_PER_THREAD = 8, MOST_BLOCKS = 1 << 20, RANK_PERIOD = 127 };

static __device__ size_t first_index(void)
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ size_t index_step(void)
{
    return (size_t)gridDim.x * blockDim.x;
}

/* SplitMix64's finaliser. */
static __device__ uint32_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return (uint32_t)(x ^ x >> 31);
}

/* Rank r weighs r % RANK_PERIOD + 1. This is the weight of all ranks below one. */
static __device__ int weight_below(int rank)
{
    int rest = rank % RANK_PERIOD;
    return rank / RANK_PERIOD * (RANK_PERIOD * (RANK_PERIOD + 1) / 2) + rest * (rest + 1) / 2;
}

/* A rank's number is a + b * weight, where a < 64 and b <= 4 depend on the place. 16,384 of them stay below 2^24. */
static __device__ float pattern_at(BenchPattern pattern, size_t index)
{
    int rank = pattern.first_rank + (pattern.part ? (int)(index / pattern.part) : 0);
    uint32_t random = scramble(pattern.start + (pattern.part ? index % pattern.part : index));
    int a = (int)(random & 63), b = (int)(random >> 6 & 3) + 1;
    return (float)(a * pattern.ranks + b * (weight_below(rank + pattern.ranks) - weight_below(rank)));
}

static __global__ void empty_kernel(BenchKernelArgs args)
{
    (void)args;
}

static __global__ void copy_kernel(BenchKernelArgs args)
{
    for (size_t i = first_index(); i < args.words / 4; i += index_step())
        ((float4 *)args.out)[i] = ((const float4 *)args.x)[i];
}

static __global__ void pointwise_kernel(BenchKernelArgs args)
{
    for (size_t i = first_index(); i < args.words / 4; i += index_step()) {
        float4 x = ((const float4 *)args.x)[i], y = ((const float4 *)args.y)[i];
        float4 sum = {0.5F * x.x + y.x, 0.5F * x.y + y.y, 0.5F * x.z + y.z, 0.5F * x.w + y.w};
        ((float4 *)args.out)[i] = sum;
    }
}

static __global__ void noise_kernel(BenchKernelArgs args)
{
    for (size_t i = first_index(); i < args.words; i += index_step())
        ((uint32_t *)args.out)[i] = (scramble(args.pattern.start + i) & args.mask) | args.bits;
}

static __global__ void fill_kernel(BenchKernelArgs args)
{
    for (size_t i = first_index(); i < args.words; i += index_step())
        ((float *)args.out)[i] = pattern_at(args.pattern, i);
}

/* Threads that race all store the same value. */
static __global__ void check_kernel(BenchKernelArgs args)
{
    for (size_t i = first_index(); i < args.words; i += index_step())
        if (((const float *)args.x)[i] != pattern_at(args.pattern, i))
            *(uint32_t *)args.out = 1;
}

static __global__ void hold_kernel(BenchKernelArgs args)
{
    for (long long start = clock64(); clock64() - start < args.cycles;)
        continue;
}

/* In the order of BenchKernelId. */
static void (*const kernels[BENCH_KERNEL_COUNT])(BenchKernelArgs) = {
    empty_kernel, copy_kernel, pointwise_kernel, noise_kernel, fill_kernel, check_kernel, hold_kernel};

/* Many short blocks, as in PyTorch's pointwise kernels, so that another stream's kernel can get onto the SMs. */
cudaError_t bench_kernel_launch(BenchKernelId id, BenchKernelArgs args, cudaStream_t stream)
{
    size_t blocks = args.words / ((size_t)THREADS * WORDS_PER_THREAD);
    dim3 grid = {blocks < 1             ? 1U
                 : blocks < MOST_BLOCKS ? (unsigned)blocks
                                        : (unsigned)MOST_BLOCKS,
                 1, 1},
         block = {THREADS, 1, 1};
    void *arguments[] = {&args};
    return cudaLaunchKernel((const void *)kernels[id], grid, block, arguments, 0, stream);
}
