#include "collective.h"

#include <stdlib.h>

#include "buffers.h"
#include "group.h"
#include "kernels.h"

enum { ROOT = 0 };

typedef struct {
    int index, ranks;
    size_t words, part; /* of the whole size, and of one rank's share of it */
} Member;

static Member member_of(const BenchRank *rank, const BenchCall *call)
{
    int ranks = bench_shape_ranks(call->setting.shape);
    size_t words = call->bytes / sizeof(float);
    return (Member){bench_group_index(rank, call->setting.shape), ranks, words, words / ranks};
}

/* Sends and receives that depend on each other must be in one group. */
static ncclResult_t exchange(BenchRank *rank, const BenchCall *call, const float *send, float *receive)
{
    Member self = member_of(rank, call);
    cudaStream_t stream = rank->streams[BENCH_NETWORK];
    BENCH_NCCL(rank, ncclGroupStart());
    if (call->collective == BENCH_SEND_RECV) {
        BENCH_NCCL(rank, ncclSend(send, self.words, ncclFloat32, (self.index + 1) % self.ranks, rank->group, stream));
        BENCH_NCCL(rank, ncclRecv(receive, self.words, ncclFloat32, (self.index + self.ranks - 1) % self.ranks,
                                  rank->group, stream));
    } else {
        for (int peer = 0; peer < self.ranks; peer++) {
            BENCH_NCCL(rank, ncclSend(send + peer * self.part, self.part, ncclFloat32, peer, rank->group, stream));
            BENCH_NCCL(rank, ncclRecv(receive + peer * self.part, self.part, ncclFloat32, peer, rank->group, stream));
        }
    }
    return ncclGroupEnd();
}

static ncclResult_t issue(BenchRank *rank, const BenchCall *call, size_t offset)
{
    Member self = member_of(rank, call);
    const float *send = (const float *)(rank->send + offset);
    float *receive = (float *)(rank->receive + offset);
    cudaStream_t stream = rank->streams[BENCH_NETWORK];
    switch (call->collective) {
    case BENCH_ALL_REDUCE:
        return ncclAllReduce(send, receive, self.words, ncclFloat32, ncclSum, rank->group, stream);
    case BENCH_ALL_GATHER:
        return ncclAllGather(send, receive, self.part, ncclFloat32, rank->group, stream);
    case BENCH_REDUCE_SCATTER:
        return ncclReduceScatter(send, receive, self.part, ncclFloat32, ncclSum, rank->group, stream);
    case BENCH_BROADCAST:
        return ncclBroadcast(send, receive, self.words, ncclFloat32, ROOT, rank->group, stream);
    case BENCH_REDUCE:
        return ncclReduce(send, receive, self.words, ncclFloat32, ncclSum, ROOT, rank->group, stream);
    default:
        return exchange(rank, call, send, receive);
    }
}

/* What a member must receive when each sends the start of its own row. */
static BenchKernelArgs expected_of(BenchCollective collective, Member self)
{
    size_t own_part = self.index * self.part;
    switch (collective) {
    case BENCH_ALL_REDUCE:
        return (BenchKernelArgs){.words = self.words, .pattern = {.ranks = self.ranks}};
    case BENCH_ALL_GATHER:
        return (BenchKernelArgs){.words = self.words, .pattern = {.part = self.part, .ranks = 1}};
    case BENCH_REDUCE_SCATTER:
        return (BenchKernelArgs){.words = self.part, .pattern = {.start = own_part, .ranks = self.ranks}};
    case BENCH_BROADCAST:
        return (BenchKernelArgs){.words = self.words, .pattern = {.first_rank = ROOT, .ranks = 1}};
    case BENCH_REDUCE:
        return (BenchKernelArgs){.words = self.index == ROOT ? self.words : 0, .pattern = {.ranks = self.ranks}};
    case BENCH_ALL_TO_ALL:
        return (BenchKernelArgs){.words = self.words, .pattern = {.start = own_part, .part = self.part, .ranks = 1}};
    default:
        return (BenchKernelArgs){.words = self.words,
                                 .pattern = {.first_rank = (self.index + self.ranks - 1) % self.ranks, .ranks = 1}};
    }
}

static BenchVerdict check_member(BenchRank *rank, const BenchCall *call)
{
    Member self = member_of(rank, call);
    cudaStream_t stream = rank->streams[BENCH_NETWORK];
    BenchKernelArgs fill = {.out = rank->send, .words = self.words, .pattern = {.first_rank = self.index, .ranks = 1}};
    BENCH_CUDA(rank, bench_kernel_launch(BENCH_KERNEL_FILL, fill, stream));
    BENCH_CUDA(rank, cudaMemsetAsync(rank->receive, 0, call->bytes, stream));
    BENCH_CUDA(rank, cudaMemsetAsync(rank->gpu_note, 0, sizeof *rank->note, stream));

    /* This is how NCCL says that NCCL_ALGO and NCCL_PROTO leave it no way. All members come to the same answer. */
    ncclResult_t result = issue(rank, call, 0);
    if (result == ncclInvalidUsage && (getenv("NCCL_ALGO") || getenv("NCCL_PROTO"))) {
        bench_rank_wait(rank);
        return BENCH_UNAVAILABLE;
    }
    bench_rank_check_nccl(rank, result, bench_collective_names[call->collective]);

    BenchKernelArgs check = expected_of(call->collective, self);
    check.x = rank->receive;
    check.out = rank->gpu_note;
    BENCH_CUDA(rank, bench_kernel_launch(BENCH_KERNEL_CHECK, check, stream));
    BENCH_CUDA(rank, cudaMemcpyAsync(rank->note, rank->gpu_note, sizeof *rank->note, cudaMemcpyDeviceToHost, stream));
    bench_rank_wait(rank);
    return *rank->note ? BENCH_WRONG : BENCH_RIGHT;
}

BenchVerdict bench_collective_check(BenchRank *rank, const BenchCall *call)
{
    return (BenchVerdict)bench_rank_agree(rank, rank->group ? check_member(rank, call) : BENCH_RIGHT);
}

double bench_collective_estimate(BenchRank *rank, const BenchCall *call)
{
    /* NCCL has no model of sends and receives. */
    if (!rank->group || call->collective == BENCH_ALL_TO_ALL || call->collective == BENCH_SEND_RECV)
        return -1;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 22, 0)
    ncclSimInfo_t simulation = NCCL_SIM_INFO_INITIALIZER;
    BENCH_NCCL(rank, ncclGroupStart());
    bench_rank_check_nccl(rank, issue(rank, call, 0), bench_collective_names[call->collective]);
    BENCH_NCCL(rank, ncclGroupSimulateEnd(&simulation));
    return simulation.estimatedTime;
#else
    return -1;
#endif
}

static void queue_call(BenchRank *rank, void *data)
{
    BenchCollectiveState *state = data;
    size_t offset = bench_buffers_offset(rank->buffer_bytes, state->call->bytes, state->queued++);
    bench_rank_check_nccl(rank, issue(rank, state->call, offset), bench_collective_names[state->call->collective]);
}

BenchWork bench_collective_work(const BenchRank *rank, BenchCollectiveState *state)
{
    return (BenchWork){rank->group ? queue_call : NULL, state, BENCH_NETWORK};
}
