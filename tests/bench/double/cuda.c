/* The runtime's devices and memory. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS

#include <stdio.h>
#include <sys/mman.h>

#include "double.h"

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = device_count();
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device)
{
    choose_device(device);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device)
{
    const CsGpu *gpu = &machine()->gpu;
    RULE(device < device_count(), "there is no device %d", device);
    *prop = (struct cudaDeviceProp){.totalGlobalMem = gpu->memory_bytes,
                                    .major = gpu->compute_capability / 10,
                                    .minor = gpu->compute_capability % 10,
                                    .multiProcessorCount = gpu->sms};
    snprintf(prop->name, sizeof prop->name, "test double of %s", has_fault("odd") ? "another GPU" : gpu->name);
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *driverVersion)
{
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorMemoryAllocation ? "out of memory"
           : error == cudaErrorNoDevice       ? "no CUDA-capable device is detected"
                                              : "unknown error";
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    *total = machine()->gpu.memory_bytes;
    *free = ((size_t)setting("DOUBLE_FREE", (int)(*total >> 20)) << 20) - current_device()->allocated;
    return cudaSuccess;
}

/* Pages that are never touched cost nothing. */
static cudaError_t allocate(void **start, size_t bytes, bool pinned)
{
    Device *device = current_device();
    size_t left = 0, total = 0;
    expect_no_gpu_waits_for_us("allocating");
    cudaMemGetInfo(&left, &total);
    if (bytes > left || (bytes > DATA_LIMIT && has_fault("full")))
        return cudaErrorMemoryAllocation;
    *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    RULE(*start != MAP_FAILED, "cannot map %zu bytes", bytes);
    memset(*start, 0xa5, MIN(bytes, DATA_LIMIT));
    Allocation allocation = {*start, bytes, pinned, false};
    g_array_append_val(device->allocations, allocation);
    device->allocated += bytes;
    device->handles++;
    return cudaSuccess;
}

static cudaError_t release(void *start, bool pinned)
{
    if (!start)
        return cudaSuccess;
    Device *device = current_device();
    Allocation *allocation = allocation_of(start, 1);
    expect_no_gpu_waits_for_us("freeing");
    RULE(allocation->start == start && allocation->pinned == pinned, "this was not allocated so");
    munmap(start, allocation->bytes);
    device->allocated -= allocation->bytes;
    device->handles--;
    g_array_remove_index(device->allocations, allocation - (Allocation *)(void *)device->allocations->data);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate(devPtr, size, false);
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return allocate(ptr, size, true);
}

cudaError_t cudaFree(void *devPtr)
{
    return release(devPtr, false);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return release(ptr, true);
}

Allocation *allocation_of(const void *start, size_t bytes)
{
    GArray *allocations = current_device()->allocations;
    for (guint i = 0; i < allocations->len; i++) {
        Allocation *allocation = &g_array_index(allocations, Allocation, i);
        uintptr_t offset = (uintptr_t)start - (uintptr_t)allocation->start;
        if (offset < allocation->bytes && bytes <= allocation->bytes - offset)
            return allocation;
    }
    break_rule("%zu bytes at %p are not in this GPU's memory, or in pinned memory", bytes, start);
}

bool carries_out(void *to, size_t bytes, bool known)
{
    Allocation *allocation = allocation_of(to, bytes);
    allocation->unknown = !known || bytes > DATA_LIMIT;
    return !allocation->unknown;
}

static bool run_copy(Op *op)
{
    memcpy(op->args.out, op->args.x, op->args.words);
    return true;
}

/* From or to pageable memory the call may block, so that is against the rules here. */
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    RULE(allocation_of(src, count)->pinned == (kind == cudaMemcpyHostToDevice) &&
             allocation_of(dst, count)->pinned == (kind == cudaMemcpyDeviceToHost),
         "a copy's direction is not that of its buffers");
    enqueue(stream, (Op){run_copy, .us = 2, .args = {dst, src, .words = count}});
    return cudaSuccess;
}

static bool run_memset(Op *op)
{
    if (carries_out(op->args.out, op->args.words, true))
        memset(op->args.out, (int)op->args.bits, op->args.words);
    return true;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    RULE(!allocation_of(devPtr, count)->pinned, "cudaMemsetAsync is given host memory");
    enqueue(stream, (Op){run_memset, .us = 2, .args = {devPtr, .words = count, .bits = value}});
    return cudaSuccess;
}
