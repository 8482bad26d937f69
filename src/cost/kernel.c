#include "cost/kernel.h"

#include "base/arith.h"
#include "base/catalog.h"
#include "base/yaml.h"

gboolean cs_kernel_tables_load(CsKernelTables *tables, GError **error)
{
    g_autoptr(CsDoc) doc = cs_yaml_load_shipped(CS_CATALOG_COLLECTIVES, "kernels", error);
    if (!doc)
        return FALSE;
    g_autoptr(CsFields) fields = cs_fields_new(doc);
    CsFields *roofline = cs_fields_map(fields, "roofline"), *overlap = cs_fields_map(fields, "interference");
    cs_fields_require(roofline, "launch", "matmul_share", "attention_share", "memory_share", NULL);
    cs_fields_require(overlap, "sms_per_channel", "memory_weight", "most_taken", NULL);
    tables->launch_ns = cs_fields_time(roofline, "launch", 0);
    tables->matmul_share = cs_fields_number(roofline, "matmul_share", 1, 0.01, 1);
    tables->attention_share = cs_fields_number(roofline, "attention_share", 1, 0.01, 1);
    tables->memory_share = cs_fields_number(roofline, "memory_share", 1, 0.01, 1);
    tables->sms_per_channel = cs_fields_number(overlap, "sms_per_channel", 1, 0, 8);
    tables->memory_weight = cs_fields_number(overlap, "memory_weight", 1, 0, 8);
    tables->most_taken = cs_fields_number(overlap, "most_taken", 0.5, 0, 0.95);
    return cs_fields_finish(fields, error);
}

CsKernelTime cs_kernel_time(const CsKernelTables *tables, const CsGpu *gpu, const CsKernel *kernel)
{
    double rate = gpu->fp32_flops;
    if (kernel->kind != CS_KERNEL_ELEMENTWISE)
        rate = cs_gpu_matrix_flops(gpu, kernel->dtype) *
               (kernel->kind == CS_KERNEL_MATMUL ? tables->matmul_share : tables->attention_share);
    double arithmetic = kernel->flops / rate, memory = kernel->bytes / (gpu->memory_bandwidth * tables->memory_share);
    return (CsKernelTime){cs_add(tables->launch_ns, cs_round(1e9 * MAX(arithmetic, memory))),
                          memory > 0 ? memory / (arithmetic + memory) : 0};
}

CsPressure cs_kernel_pressure(const CsKernelTables *tables, const CsGpu *gpu, int channels, double bytes_per_s)
{
    return (CsPressure){
        cs_round((double)CS_WHOLE * fmin(1, tables->sms_per_channel * channels / gpu->sms)),
        cs_round((double)CS_WHOLE * fmin(1, tables->memory_weight * bytes_per_s / gpu->memory_bandwidth))};
}

double cs_kernel_speed(const CsKernelTables *tables, CsPressure pressure, double memory_bound)
{
    double taken = (1 - memory_bound) * (double)pressure.sms + memory_bound * (double)pressure.memory;
    return 1 - fmin(tables->most_taken, taken / (double)CS_WHOLE);
}
