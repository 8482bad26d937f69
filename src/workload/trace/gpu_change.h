/* How a profile's kernel times change on another GPU: matrix kernels by the ratio of the two GPUs' 16-bit peaks, and
 * the others by that of their memory bandwidths. */
#pragma once

#include "cluster/gpu.h"
#include "workload/trace/profile.h"

typedef struct {
    double matrix, other; /* multiply a kernel's time */
} CsGpuChange;

/* `name` is the recorded GPU as the user gives it, or NULL to look for it in models/gpus. One that is not found there
 * changes nothing. Either way a note says what was done. */
gboolean cs_gpu_change_find(const CsRecordedGpu *recorded, const char *name, const CsGpu *target, CsGpuChange *change,
                            GPtrArray *notes, GError **error);
