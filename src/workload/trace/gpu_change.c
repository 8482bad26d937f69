#include "workload/trace/gpu_change.h"

#include <math.h>
#include <string.h>

#include "base/catalog.h"
#include "base/yaml.h"

/* A driver reports less memory than a data sheet, by up to this share. */
static const double memory_slack = 0.12;

static gboolean load(const char *name, CsGpu *gpu, GError **error)
{
    g_autoptr(CsDoc) doc = cs_yaml_load(CS_CATALOG_GPUS, name, error);
    if (!doc)
        return FALSE;
    g_autoptr(CsFields) fields = cs_fields_new(doc);
    cs_gpu_read(gpu, fields);
    gpu->name = name;
    return cs_fields_finish(fields, error);
}

/* 0 if it cannot be the recorded one; then higher for each word of its name that the recorded name has. */
static int likeness(const CsRecordedGpu *recorded, const CsGpu *gpu)
{
    if (gpu->compute_capability != recorded->compute_capability || gpu->sms != recorded->sms ||
        fabs((double)recorded->memory_bytes / (double)gpu->memory_bytes - 1) > memory_slack)
        return 0;
    g_autofree char *name = g_ascii_strdown(recorded->name, -1);
    g_auto(GStrv) words = g_strsplit(gpu->name ? gpu->name : "", "-", -1);
    int score = 1;
    for (char **word = words; *word; word++)
        score += strstr(name, *word) ? 2 : !strcmp(*word, "sxm") && !strstr(name, "pcie");
    return score;
}

/* Of equally likely ones, the target. `names` holds the result's name. */
static gboolean identify(const CsRecordedGpu *recorded, const CsGpu *target, GStrv names, CsGpu *found)
{
    int best = likeness(recorded, target);
    *found = *target;
    for (; *names; names++) {
        CsGpu gpu = {0};
        if (!load(*names, &gpu, NULL) || likeness(recorded, &gpu) <= best)
            continue;
        best = likeness(recorded, &gpu);
        *found = gpu;
    }
    return best > 0;
}

gboolean cs_gpu_change_find(const CsRecordedGpu *recorded, const char *name, const CsGpu *target, CsGpuChange *change,
                            GPtrArray *notes, GError **error)
{
    g_auto(GStrv) names = cs_catalog_list(CS_CATALOG_GPUS);
    CsGpu source = {0};
    *change = (CsGpuChange){1, 1};
    if (name && !load(name, &source, error)) {
        g_prefix_error(error, "trace.gpu: ");
        return FALSE;
    }
    if (!name && (!recorded->name || !identify(recorded, target, names, &source))) {
        cs_warn(notes, "Kernel times are as recorded, for the recorded GPU (%s) is not known; trace.gpu can name it.",
                recorded->name ? recorded->name : "unnamed");
        return TRUE;
    }
    *change = (CsGpuChange){source.fp16_flops / target->fp16_flops, source.memory_bandwidth / target->memory_bandwidth};
    if (change->matrix != 1 || change->other != 1)
        cs_warn(notes, "From %s to the topology's GPU, matrix kernels take %.2f times as long, and others %.2f times.",
                source.name, change->matrix, change->other);
    return TRUE;
}
