/* Fits the kernel model to kernels that were timed alone on one GPU. */
#pragma once

#include "cost/kernel.h"

typedef struct {
    CsKernel kernel; /* its launcher is not read */
    double time_us;
} CsKernelPoint;

/* Moves `tables` as far as an array of CsKernelPoint supports. */
gboolean cs_kernel_fit(CsKernelTables *tables, const CsGpu *gpu, const GArray *points, GError **error);

double cs_kernel_fit_predict(const CsKernelTables *tables, const CsGpu *gpu, const CsKernelPoint *point);
