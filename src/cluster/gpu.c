#include "cluster/gpu.h"

const char *const cs_generation_names[] = {"volta", "ampere", "hopper", "blackwell", NULL};

/* Each lane does one multiply and one add a cycle. The bounds keep a made-up peak from implying an absurd clock. */
static double implied_clock_hz(const CsGpu *gpu)
{
    int capability = gpu->compute_capability;
    double lanes = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
    return CLAMP(gpu->fp32_flops / (2 * lanes * gpu->sms), 1e9, 3e9);
}

void cs_gpu_read(CsGpu *gpu, CsFields *fields)
{
    cs_fields_require(fields, "compute_capability", "sms", "memory", "memory_bandwidth", NULL);
    gpu->name = cs_fields_text(fields, "name", "custom");
    gpu->compute_capability = (int)(10 * cs_fields_number(fields, "compute_capability", 9, 6, 20) + 0.5);
    gpu->sms = cs_fields_int(fields, "sms", 1, 1, 1 << 16);
    gpu->memory_bytes = cs_fields_size(fields, "memory", 0);
    gpu->memory_bandwidth = cs_fields_rate(fields, "memory_bandwidth", 1);
    gpu->watts = cs_fields_number(fields, "watts", 0, 1, 1e5);
    gpu->pcie_gen = cs_fields_int(fields, "pcie_gen", 5, 1, 6);

    CsFields *flops = cs_fields_map(fields, "flops");
    cs_fields_require(flops, "fp16", NULL);
    gpu->fp16_flops = cs_fields_flops(flops, "fp16", 1);
    gpu->fp32_flops = cs_fields_flops(flops, "fp32", gpu->fp16_flops / 16);
    gpu->tf32_flops = cs_fields_flops(flops, "tf32", gpu->fp32_flops);
    gpu->fp8_flops = cs_fields_flops(flops, "fp8", gpu->fp16_flops);
    gpu->clock_hz = cs_fields_doc(flops, "fp32") ? implied_clock_hz(gpu) : 0;

    CsFields *nvlink = cs_fields_map(fields, "nvlink");
    if (cs_fields_doc(fields, "nvlink"))
        cs_fields_require(nvlink, "links", "bandwidth", NULL);
    gpu->nvlinks = cs_fields_int(nvlink, "links", 0, 1, 1024);
    gpu->nvlink_bandwidth = cs_fields_rate(nvlink, "bandwidth", 0);
}

CsGeneration cs_gpu_generation(int compute_capability)
{
    return (CsGeneration)CLAMP(compute_capability / 10 - 7, CS_GENERATION_VOLTA, CS_GENERATION_BLACKWELL);
}

double cs_gpu_matrix_flops(const CsGpu *gpu, CsDtype dtype)
{
    switch (cs_dtype_bytes(dtype)) {
    case 1:
        return gpu->fp8_flops;
    case 2:
        return gpu->fp16_flops;
    case 4:
        return gpu->tf32_flops;
    default:
        return gpu->fp32_flops / 2;
    }
}
