/* NCCL's calls and their rules. */
#include <stdio.h>
#include <unistd.h>

#include "cost/traffic.h"
#include "double.h"

/* What the first call of each size class spends on making connections. */
#define CONNECTION_US 5000

/* A group holds one collective, or sends and receives on one communicator and stream. */
static _Thread_local struct {
    int depth;
    Call call;
    cudaStream_t stream;
} group;

static _Thread_local const char *last_error = "";

ncclResult_t ncclGetVersion(int *version)
{
    *version = setting("DOUBLE_NCCL", NCCL_VERSION_CODE);
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclRemoteError    ? "remote process exited or there was a network error"
           : result == ncclInvalidUsage ? "invalid usage"
                                        : "internal error";
}

const char *ncclGetLastError(ncclComm_t comm)
{
    (void)comm;
    return last_error;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    exchange_create(uniqueId);
    return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank)
{
    Device *device = current_device();
    RULE(rank >= 0 && rank < nranks && nranks <= MOST_RANKS && !group.depth, "rank %d of %d cannot be made here", rank,
         nranks);
    RULE(setting("NCCL_COMM_BLOCKING", 1), "calls on a non-blocking communicator must be polled");
    const char *algorithm = getenv("NCCL_ALGO");
    RULE(!algorithm || !strchr(algorithm, '_'), "NCCL does not spell an algorithm %s", algorithm);
    expect_no_gpu_waits_for_us("ncclCommInitRank");
    while (device->world && has_fault("stuck"))
        pause();

    struct ncclComm made = {device, .rank = rank, .ranks = nranks, .selection = cs_selection_default()};
    int nodes = 0;
    if (!exchange_join(&made, &commId, &nodes)) {
        last_error = "Duplicate GPU detected";
        return ncclInvalidUsage;
    }
    GError *error = NULL;
    RULE(cs_selection_apply(&made.selection, algorithm, getenv("NCCL_PROTO"), &error), "%s", error->message);
    *comm = g_memdup2(&made, sizeof made);
    device->handles++;
    if (device->world) {
        RULE(cs_placement_regular(machine(), nranks, nranks / nodes, 1, &(*comm)->placement, &error), "%s",
             error->message);
    } else {
        device->world = *comm;
        device->rank = rank;
    }
    return ncclSuccess;
}

static void expect_usable(ncclComm_t comm)
{
    RULE(comm && comm->device == current_device(), "the communicator is not one of the current device's");
    RULE(!comm->refused && !comm->finalized, "a communicator is used after an error, or after ncclCommFinalize");
}

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    expect_usable(comm);
    expect_no_gpu_waits_for_us("ncclCommFinalize");
    comm->finalized = true;
    return ncclSuccess;
}

static ncclResult_t free_comm(ncclComm_t comm)
{
    exchange_leave(comm);
    comm->device->handles--;
    g_free(comm);
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    RULE(comm->finalized, "a communicator is destroyed before it is finalized");
    return free_comm(comm);
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    RULE(comm->device == current_device(), "a communicator is aborted while another thread may be using it");
    if (!comm->refused)
        fprintf(stderr, "double: rank %d aborts\n", comm->device->rank);
    drop_work(comm->device, comm);
    return free_comm(comm);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    *asyncError = exchange_has_lost_a_rank(comm) ? ncclRemoteError : ncclSuccess;
    return ncclSuccess;
}

static CsCall model_call(const Call *call)
{
    return (CsCall){call->signature.collective, (gint64)call->signature.bytes, CS_DTYPE_FP32};
}

static bool estimate(CsCostModel *model, const Call *call, CsEstimate *result)
{
    model->selection = call->comm->selection;
    CsCall what = model_call(call);
    return cs_estimator_run(cs_cost_model_bind(model, &call->comm->placement), &what, result, NULL);
}

/* NCCL looks at the variables again to tell the user's fault from its own. */
static ncclResult_t refuse(ncclComm_t comm)
{
    comm->refused = true;
    last_error = "no algorithm/protocol available";
    return getenv("NCCL_ALGO") || getenv("NCCL_PROTO") ? ncclInvalidUsage : ncclInternalError;
}

static ncclResult_t launch(const Call *call, cudaStream_t stream)
{
    ncclComm_t comm = call->comm;
    Device *device = comm->device;
    const Signature *signature = &call->signature;
    Op op = {exchange_run, .us = 20};
    if (comm == device->world) {
        device->world_calls++;
    } else {
        CsEstimate time;
        if (!estimate(device->truth, call, &time))
            return refuse(comm);
        CsCall what = model_call(call);
        size_t class = (size_t)1 << g_bit_storage(signature->bytes);
        op.identity = signature->bytes * CS_COLLECTIVE_COUNT + signature->collective;
        op.us = time.time_us + (comm->connected[signature->collective] & class ? 0 : CONNECTION_US);
        op.pressure =
            cs_kernel_pressure(&device->truth->kernels, &machine()->gpu, time.channels,
                               1e6 * cs_traffic_of(&comm->placement, &what, time.algorithm).memory / time.time_us);
        comm->connected[signature->collective] |= class;
    }
    op.call = g_memdup2(call, sizeof *call);
    enqueue(stream, op);
    return ncclSuccess;
}

/* nccl.h declares these without prototypes. */
ncclResult_t ncclGroupStart(void); // NOLINT(readability-redundant-declaration)
ncclResult_t ncclGroupEnd(void);   // NOLINT(readability-redundant-declaration)

ncclResult_t ncclGroupStart(void)
{
    if (!group.depth++)
        group.call = (Call){0};
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    RULE(group.depth > 0, "ncclGroupEnd comes without ncclGroupStart");
    Call *call = &group.call;
    if (--group.depth || !call->comm)
        return ncclSuccess;
    if (call->send_count || call->receive_count) {
        RULE(call->send_count == call->receive_count, "sends and receives that are not in one group deadlock");
        call->from = call->sends[0].from;
        call->to = call->receives[0].to;
        call->signature.collective = call->send_count == call->comm->ranks ? CS_ALL_TO_ALL : CS_SEND_RECV;
        call->signature.bytes = call->send_count * call->sends[0].bytes;
    }
    return launch(call, group.stream);
}

#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 22, 0)
ncclResult_t ncclGroupSimulateEnd(ncclSimInfo_t *simInfo)
{
    const ncclSimInfo_t fresh = NCCL_SIM_INFO_INITIALIZER;
    RULE(simInfo->magic == fresh.magic && simInfo->size == fresh.size,
         "this does not start from NCCL_SIM_INFO_INITIALIZER");
    RULE(group.depth-- == 1 && group.call.comm, "ncclGroupSimulateEnd must close a group that holds a call");
    RULE(!group.call.send_count && !group.call.receive_count, "NCCL has no estimate for sends and receives");
    CsEstimate time;
    if (!estimate(current_device()->nccl_model, &group.call, &time))
        return refuse(group.call.comm);
    simInfo->estimatedTime = (float)time.time_us;
    return ncclSuccess;
}
#endif

static size_t bytes_of(size_t count, ncclDataType_t type)
{
    RULE(count && (type == ncclFloat32 || type == ncclUint64), "a call is empty, or of a type that the double lacks");
    return count * (type == ncclFloat32 ? sizeof(float) : sizeof(uint64_t));
}

static void expect_on_gpu(const void *start, size_t bytes)
{
    RULE(!allocation_of(start, bytes)->pinned, "NCCL is given host memory");
}

static ncclResult_t collective(Signature signature, const void *from, void *to, ncclComm_t comm, cudaStream_t stream)
{
    expect_usable(comm);
    RULE(signature.root >= 0 && signature.root < comm->ranks, "there is no rank %d", signature.root);
    RULE(signature.reduction == (signature.type == ncclFloat32 ? ncclSum : ncclMax), "the double lacks this reduction");
    size_t part = signature.bytes;
    signature.bytes *= cs_collective_is_sharded(signature.collective) ? comm->ranks : 1;
    expect_on_gpu(from, signature.collective == CS_ALL_GATHER ? part : signature.bytes);
    expect_on_gpu(to, signature.collective == CS_REDUCE_SCATTER ? part : signature.bytes);
    ncclGroupStart();
    RULE(!group.call.comm, "a group of several collectives has no time or estimate of its own");
    group.call = (Call){comm, signature, from, to};
    group.stream = stream;
    return ncclGroupEnd();
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t stream)
{
    return collective((Signature){CS_ALL_REDUCE, datatype, op, 0, bytes_of(count, datatype)}, sendbuff, recvbuff, comm,
                      stream);
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount, ncclDataType_t datatype,
                           ncclComm_t comm, cudaStream_t stream)
{
    return collective((Signature){CS_ALL_GATHER, datatype, ncclSum, 0, bytes_of(sendcount, datatype)}, sendbuff,
                      recvbuff, comm, stream);
}

ncclResult_t ncclReduceScatter(const void *sendbuff, void *recvbuff, size_t recvcount, ncclDataType_t datatype,
                               ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream)
{
    return collective((Signature){CS_REDUCE_SCATTER, datatype, op, 0, bytes_of(recvcount, datatype)}, sendbuff,
                      recvbuff, comm, stream);
}

ncclResult_t ncclBroadcast(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, int root,
                           ncclComm_t comm, cudaStream_t stream)
{
    return collective((Signature){CS_BROADCAST, datatype, ncclSum, root, bytes_of(count, datatype)}, sendbuff, recvbuff,
                      comm, stream);
}

ncclResult_t ncclReduce(const void *sendbuff, void *recvbuff, size_t count, ncclDataType_t datatype, ncclRedOp_t op,
                        int root, ncclComm_t comm, cudaStream_t stream)
{
    return collective((Signature){CS_REDUCE, datatype, op, root, bytes_of(count, datatype)}, sendbuff, recvbuff, comm,
                      stream);
}

static ncclResult_t transfer(Transfer *list, int *count, Transfer item, ncclComm_t comm, cudaStream_t stream)
{
    expect_usable(comm);
    expect_on_gpu(item.to ? item.to : item.from, item.bytes);
    RULE(group.depth, "sends and receives that are not in one group deadlock");
    RULE(item.peer >= 0 && item.peer < comm->ranks && *count < comm->ranks, "there is no rank %d", item.peer);
    RULE(!group.call.comm ||
             (group.call.comm == comm && group.stream == stream && group.call.sends[0].bytes == item.bytes),
         "a group's transfers differ in communicator, stream or size");
    group.call.comm = comm;
    group.stream = stream;
    list[(*count)++] = item;
    return ncclSuccess;
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    return transfer(group.call.sends, &group.call.send_count,
                    (Transfer){sendbuff, NULL, bytes_of(count, datatype), peer}, comm, stream);
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer, ncclComm_t comm,
                      cudaStream_t stream)
{
    return transfer(group.call.receives, &group.call.receive_count,
                    (Transfer){NULL, recvbuff, bytes_of(count, datatype), peer}, comm, stream);
}
