/* The time of a compute kernel, alone and beside collectives. The constants are in models/collectives/kernels.yaml. */
#pragma once

#include "cluster/gpu.h"

typedef enum { CS_KERNEL_ELEMENTWISE, CS_KERNEL_MATMUL, CS_KERNEL_ATTENTION } CsKernelKind;

typedef struct {
    CsKernelKind kind;
    CsDtype dtype;
    double flops, bytes;
} CsKernel;

typedef struct {
    gint64 ns;
    double memory_bound; /* from 0, held up by arithmetic alone, to 1, by memory alone */
} CsKernelTime;

typedef struct {
    gint64 launch_ns;
    double matmul_share, attention_share, memory_share; /* of the data sheet's peaks */
    double sms_per_channel, memory_weight, most_taken;
} CsKernelTables;

gboolean cs_kernel_tables_load(CsKernelTables *tables, GError **error);
CsKernelTime cs_kernel_time(const CsKernelTables *tables, const CsGpu *gpu, const CsKernel *kernel);

/* What running collectives take from a GPU, as shares of CS_WHOLE. Integers, so that sums do not depend on order. */
typedef struct {
    gint64 sms, memory;
} CsPressure;

#define CS_WHOLE ((gint64)1 << 24)

CsPressure cs_kernel_pressure(const CsKernelTables *tables, const CsGpu *gpu, int channels, double bytes_per_s);

/* The share of its speed that a kernel keeps under pressure. */
double cs_kernel_speed(const CsKernelTables *tables, CsPressure pressure, double memory_bound);
