#include "buffers.h"

/* Left for NCCL's connections and cuBLAS, unless that is more than half of what is free. */
#define RESERVE (4 * BENCH_GIB)
#define ALIGNMENT ((size_t)512)

void bench_buffers_allocate(BenchRank *rank, const BenchPlan *plan)
{
    bench_rank_begin(rank, "allocating buffers");
    size_t buffer = 0, operand = 0, free_bytes = 0, total = 0;
    /* Items that are done count too, so that a run that resumes measures as the first did. */
    for (int i = 0; i < plan->count; i++) {
        buffer = BENCH_MAX(buffer, plan->items[i].call.bytes);
        operand = BENCH_MAX(operand, bench_plan_operand_bytes(&plan->items[i]));
    }
    BENCH_CUDA(rank, cudaMemGetInfo(&free_bytes, &total));
    size_t least_free = ~bench_rank_agree(rank, ~(uint64_t)free_bytes);
    size_t room = least_free - BENCH_MIN(least_free / 2, RESERVE);
    for (size_t limit = 64 * BENCH_GIB; limit >= BENCH_MIB && 2 * buffer + 3 * operand > room; limit /= 2) {
        buffer = BENCH_MIN(buffer, limit);
        operand = BENCH_MIN(operand, limit);
    }
    rank->buffer_bytes = buffer;
    rank->operand_bytes = operand;
    if (buffer) {
        BENCH_CUDA(rank, cudaMalloc((void **)&rank->send, buffer));
        BENCH_CUDA(rank, cudaMalloc((void **)&rank->receive, buffer));
    }
    for (int i = 0; operand && i < BENCH_COUNT(rank->operands); i++)
        BENCH_CUDA(rank, cudaMalloc((void **)&rank->operands[i], operand));
    if (buffer)
        BENCH_CUDA(rank, cudaMemsetAsync(rank->send, 0, buffer, rank->streams[BENCH_NETWORK]));
    bench_rank_wait(rank);
}

void bench_buffers_free(BenchRank *rank)
{
    BENCH_CUDA(rank, cudaFree(rank->send));
    BENCH_CUDA(rank, cudaFree(rank->receive));
    for (int i = 0; i < BENCH_COUNT(rank->operands); i++)
        BENCH_CUDA(rank, cudaFree(rank->operands[i]));
}

bool bench_buffers_hold(const BenchRank *rank, const BenchItem *item)
{
    return item->call.bytes <= rank->buffer_bytes && bench_plan_operand_bytes(item) <= rank->operand_bytes;
}

size_t bench_buffers_offset(size_t buffer_bytes, size_t call_bytes, size_t nth)
{
    size_t stride = (call_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return stride && stride <= buffer_bytes ? nth % (buffer_bytes / stride) * stride : 0;
}
