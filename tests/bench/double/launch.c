/* Runs the program's own kernels on the CPU, one thread after another. */
#include "double.h"

#undef __global__
#undef __device__
#define __global__ // NOLINT(bugprone-reserved-identifier)
#define __device__ // NOLINT(bugprone-reserved-identifier)

enum { CYCLES_PER_US = 2000 };

static _Thread_local dim3 gridDim, blockDim, blockIdx, threadIdx;

static long long clock64(void)
{
    static _Thread_local long long cycles;
    return cycles += 1 << 20;
}

#include "bench/kernels.cu" // NOLINT(bugprone-suspicious-include)

/* The arrays that a kernel reads and writes in full. */
static const struct {
    bool x, y, out;
} arrays[BENCH_KERNEL_COUNT] = {
    [BENCH_KERNEL_COPY] = {true, false, true},   [BENCH_KERNEL_POINTWISE] = {true, true, true},
    [BENCH_KERNEL_NOISE] = {false, false, true}, [BENCH_KERNEL_FILL] = {false, false, true},
    [BENCH_KERNEL_CHECK] = {true, false, false},
};

/* The kernels stride over any grid, so a small and odd one will do. */
static bool run_kernel(Op *op)
{
    size_t bytes = op->args.words * 4;
    bool known = !bytes || !arrays[op->kernel].x || !allocation_of(op->args.x, bytes)->unknown;
    if (bytes && arrays[op->kernel].out ? !carries_out(op->args.out, bytes, known) : !known)
        return true;
    gridDim.x = 3;
    blockDim.x = 5;
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
        for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
            kernels[op->kernel](op->args);
    return true;
}

static int count_array(bool used, const void *start, size_t bytes)
{
    RULE(!used || !bytes || (!allocation_of(start, bytes)->pinned && (uintptr_t)start % 16 == 0),
         "a kernel's array is on the host, or not aligned");
    return used;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's names are those of CUDA's variables
cudaError_t cudaLaunchKernel(const void *func, dim3 grid, dim3 block, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    BenchKernelId id = 0;
    while (id < BENCH_KERNEL_COUNT && (const void *)kernels[id] != func)
        id++;
    RULE(id < BENCH_KERNEL_COUNT, "this is no kernel");
    RULE(grid.x >= 1 && grid.x <= INT32_MAX && grid.y == 1 && grid.z == 1 && block.x >= 1 && block.x <= 1024 &&
             block.y == 1 && block.z == 1 && !sharedMem,
         "a launch's configuration is not valid");
    BenchKernelArgs own = *(BenchKernelArgs *)args[0];
    size_t bytes = own.words * 4;
    int count = count_array(arrays[id].x, own.x, bytes) + count_array(arrays[id].y, own.y, bytes) +
                count_array(arrays[id].out, own.out, bytes);
    Op op = kernel_op((CsKernel){CS_KERNEL_ELEMENTWISE, CS_DTYPE_FP32, .bytes = (double)bytes * count});
    op.us += (double)own.cycles / CYCLES_PER_US;
    op.run = run_kernel;
    op.identity = id <= BENCH_KERNEL_POINTWISE ? bytes + id + 1 : 0;
    op.kernel = id;
    op.args = own;
    enqueue(stream, op);
    return cudaSuccess;
}
