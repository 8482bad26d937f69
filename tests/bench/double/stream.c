/* Streams and events, on a virtual clock. */
#include <math.h>

#include "double.h"

/* A collective's speed beside a kernel. */
#define COLLECTIVE_SPEED 0.9

/* The host's time to queue a kernel. A collective's is part of its modelled time. */
#define HOST_US 12

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags)
{
    Device *device = current_device();
    RULE(flags == cudaStreamNonBlocking, "a blocking stream waits for the default one");
    int slot = 0;
    while (slot < MOST_STREAMS && device->streams[slot])
        slot++;
    RULE(slot < MOST_STREAMS, "the double has no more streams");
    *pStream = device->streams[slot] = g_new(struct CUstream_st, 1);
    **pStream = (struct CUstream_st){device, g_array_new(FALSE, FALSE, sizeof(Op)), 0};
    device->handles++;
    return cudaSuccess;
}

static void expect_own(cudaStream_t stream)
{
    RULE(stream && stream->device == current_device(), "the stream is not one of the current device's");
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    expect_own(stream);
    for (int i = 0; i < MOST_STREAMS; i++)
        if (stream->device->streams[i] == stream)
            stream->device->streams[i] = NULL;
    stream->device->handles--;
    g_array_unref(stream->ops);
    g_free(stream);
    return cudaSuccess;
}

static Op *op_at(cudaStream_t stream, guint index)
{
    return stream && index < stream->ops->len ? &g_array_index(stream->ops, Op, index) : NULL;
}

bool is_busy(const Device *device)
{
    for (int i = 0; i < MOST_STREAMS; i++)
        if (op_at(device->streams[i], 0))
            return true;
    return false;
}

void enqueue(cudaStream_t stream, Op op)
{
    expect_own(stream);
    for (int i = 0; op.call && i < MOST_STREAMS; i++) {
        const Op *other = NULL;
        for (guint j = 0; (other = op_at(stream->device->streams[i], j)); j++)
            RULE(!other->call || other->call->comm == op.call->comm,
                 "two communicators at work on one GPU can deadlock");
    }
    if (!op.call && !op.event) {
        double idle_us = fmax(0, HOST_US - stream->backlog_us);
        stream->backlog_us += idle_us - HOST_US + op.us;
        op.us += idle_us;
    }
    Op *last = stream->ops->len > stream->ran ? op_at(stream, stream->ops->len - 1) : NULL;
    if (last && op.identity && op.identity == last->identity && op.run == last->run) {
        last->repeats++;
        last->us += op.us;
        g_free(op.call);
    } else {
        g_array_append_val(stream->ops, op);
    }
}

Op kernel_op(CsKernel kernel)
{
    const CsKernelTables *tables = &current_device()->truth->kernels;
    kernel.launcher = CS_BENCHMARK;
    return (Op){.us = cs_kernel_time_us(tables, &machine()->gpu, &kernel) * (has_fault("slow") ? 2 : 1),
                .memory_bound = cs_kernel_time(tables, &machine()->gpu, &kernel).memory_bound};
}

static void empty_stream(cudaStream_t stream)
{
    for (guint i = 0; i < stream->ops->len; i++)
        g_free(op_at(stream, i)->call);
    g_array_set_size(stream->ops, 0);
    stream->ran = 0;
    stream->backlog_us = 0;
}

void drop_work(Device *device, ncclComm_t comm)
{
    for (int i = 0; i < MOST_STREAMS; i++) {
        const Op *op = NULL;
        for (guint j = 0; (op = op_at(device->streams[i], j)); j++)
            RULE(!op->call || op->call->comm == comm, "the abort would wait for another communicator's hung kernel");
        if (device->streams[i])
            empty_stream(device->streams[i]);
    }
}

static double speed_of(const Device *device, const Op *op, Op *const *running)
{
    for (int i = 0; i < MOST_STREAMS; i++)
        if (running[i] && running[i]->us > 0 && !running[i]->call != !op->call)
            return op->call ? COLLECTIVE_SPEED
                            : cs_kernel_speed(&device->truth->kernels, running[i]->pressure, op->memory_bound);
    return 1;
}

/* All that is queued starts now. The clock wavers a little, and now and then rank 0 is held up badly. */
static void pass_time(Device *device)
{
    device->flushes++;
    double stretch = !device->rank && device->flushes % 29 == 0 ? 3 : 1 + 0.002 * sin(device->flushes);
    guint next[MOST_STREAMS] = {0};
    for (;;) {
        Op *running[MOST_STREAMS];
        double speeds[MOST_STREAMS] = {0}, step = INFINITY;
        for (int i = 0; i < MOST_STREAMS; i++)
            running[i] = op_at(device->streams[i], next[i]);
        for (int i = 0; i < MOST_STREAMS; i++) {
            if (running[i]) {
                speeds[i] = speed_of(device, running[i], running);
                step = fmin(step, running[i]->us / speeds[i]);
            }
        }
        if (isinf(step))
            return;
        device->clock_us += step * stretch;
        for (int i = 0; i < MOST_STREAMS; i++) {
            if (!running[i] || (running[i]->us -= step * speeds[i]) > 1e-6)
                continue;
            if (running[i]->event)
                *running[i]->event = (struct CUevent_st){device, device->clock_us, true};
            next[i]++;
        }
    }
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    expect_own(stream);
    if (!op_at(stream, 0))
        return cudaSuccess;
    Device *device = stream->device;
    for (int i = 0; i < MOST_STREAMS; i++)
        for (Op *op; device->streams[i] && (op = op_at(device->streams[i], device->streams[i]->ran));
             device->streams[i]->ran++)
            if (op->run && !op->run(op))
                return cudaErrorNotReady;
    pass_time(device);
    for (int i = 0; i < MOST_STREAMS; i++)
        if (device->streams[i])
            empty_stream(device->streams[i]);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    *event = g_new0(struct CUevent_st, 1);
    (*event)->device = current_device();
    current_device()->handles++;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    event->device->handles--;
    g_free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    RULE(stream && event->device == stream->device, "an event is recorded on another device's stream");
    event->reached = false;
    enqueue(stream, (Op){.event = event});
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    RULE(start->reached && end->reached, "an event is read before its stream has reached it");
    *ms = (float)((end->us - start->us) / 1e3);
    return cudaSuccess;
}
