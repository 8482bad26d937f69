/* A GPU's data sheet. */
#pragma once

#include "base/fields.h"

typedef struct {
    const char *name;       /* belongs to the document that it was read from */
    int compute_capability; /* 90 means 9.0 */
    int sms;
    gint64 memory_bytes;
    double memory_bandwidth;
    double fp32_flops, tf32_flops, fp16_flops, fp8_flops; /* dense peaks; fp16 stands for bf16 too */
    int nvlinks;
    double nvlink_bandwidth; /* all links together, one direction */
    int pcie_gen;
    double clock_hz; /* of an SM, as the fp32 peak implies it; 0 if the sheet gives no such peak */
    double watts;    /* its power limit; 0 if that is not known */
} CsGpu;

typedef enum {
    CS_GENERATION_VOLTA,
    CS_GENERATION_AMPERE,
    CS_GENERATION_HOPPER,
    CS_GENERATION_BLACKWELL,
    CS_GENERATION_COUNT,
} CsGeneration;

extern const char *const cs_generation_names[];

void cs_gpu_read(CsGpu *gpu, CsFields *fields);
CsGeneration cs_gpu_generation(int compute_capability);

/* The peak rate of matrix arithmetic on a type. */
double cs_gpu_matrix_flops(const CsGpu *gpu, CsDtype dtype);
