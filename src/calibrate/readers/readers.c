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

/* Jobs that write to one file from several nodes can leave runs of zero bytes in it. NULL if the rest is not text. */
static char *decode_around_holes(const char *bytes, gsize length)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    for (gsize i = 0; i < length; i++)
        if (bytes[i])
            g_string_append_c(rest, bytes[i]);
    return g_utf8_validate(rest->str, -1, NULL) ? cs_text_decode(rest->str, rest->len, NULL) : NULL;
}

gboolean cs_readers_parse(CsMeasurements *measurements, const char *bytes, gsize length, const char *name,
                          GPtrArray *warnings, GError **error)
{
    g_autofree char *text = cs_text_decode(bytes, length, NULL);
    if (!text)
        text = decode_around_holes(bytes, length);
    return text ? read_text(measurements, text, name, warnings, error)
                : cs_fail(error, "%s: neither text nor a profiler's trace", name);
}

static gboolean load_text(CsMeasurements *measurements, const char *path, GPtrArray *warnings, GError **error)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    gsize length = file ? g_mapped_file_get_length(file) : 0;
    if (length && length <= CS_TEXT_LIMIT)
        return cs_readers_parse(measurements, g_mapped_file_get_contents(file), length, path, warnings, error);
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
