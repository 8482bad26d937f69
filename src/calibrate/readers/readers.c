#include "calibrate/readers/readers.h"

#include "base/text.h"

static gboolean read_text(CsMeasurements *measurements, char *text, const char *name, GPtrArray *warnings,
                          GError **error)
{
    g_autofree char *shown = g_utf8_make_valid(name, -1);
    CsSource source = {measurements, text, cs_arena_strdup(measurements->arena, shown), warnings};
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

gboolean cs_readers_load(CsMeasurements *measurements, const char *path, const CsTopology *topology G_GNUC_UNUSED,
                         GPtrArray *warnings, GError **error)
{
    g_autofree char *text = cs_text_load(path, error);
    return text && read_text(measurements, text, path, warnings, error);
}
