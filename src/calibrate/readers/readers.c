#include "calibrate/readers/readers.h"

#include "base/text.h"
#include "workload/trace/files.h"

static gboolean read_text(CsMeasurements *measurements, char *text, const char *name, GPtrArray *warnings,
                          GError **error)
{
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    CsMeasuredText source = {measurements, text, cs_arena_strdup(measurements->arena, shown), warnings};
    guint before = measurements->rows->len;
    gboolean read = cs_bench_lines_recognise(text) ? cs_bench_lines_read(&source, error)
                    : cs_csv_rows_recognise(text)  ? cs_csv_rows_read(&source, error)
                                                   : cs_nccl_log_read(&source, error);
    if (read && measurements->rows->len == before)
        cs_warn(warnings, "%s holds no measurements", name);
    return read;
}

gboolean cs_readers_parse(CsMeasurements *measurements, const char *bytes, gsize length, const char *name,
                          GPtrArray *warnings, GError **error)
{
    g_autofree char *text = cs_text_decode(bytes, length, error);
    if (!text)
        g_prefix_error(error, "%s: ", name);
    return text && read_text(measurements, text, name, warnings, error);
}

static gboolean load_text(CsMeasurements *measurements, const char *path, GPtrArray *warnings, GError **error)
{
    g_autofree char *text = cs_text_load(path, error);
    return text && read_text(measurements, text, path, warnings, error);
}

gboolean cs_readers_load(CsMeasurements *measurements, const char *const *paths, int node_gpus, GPtrArray *warnings,
                         GError **error)
{
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();
    for (; *paths; paths++) {
        if (cs_trace_format_of(*paths) != CS_TRACE_NONE) {
            g_ptr_array_add(ranks, (gpointer)*paths);
        } else if (!cs_trace_files_exist(*paths)) {
            if (!load_text(measurements, *paths, warnings, error))
                return FALSE;
        } else if (!cs_trace_calls_load(measurements, (const char *[]){*paths, NULL}, node_gpus, warnings, error)) {
            g_prefix_error(error, "a folder is read as one trace (for logs, name the files): ");
            return FALSE;
        }
    }
    g_ptr_array_add(ranks, NULL);
    return ranks->len == 1 ||
           cs_trace_calls_load(measurements, (const char *const *)ranks->pdata, node_gpus, warnings, error);
}
