/* Reads measurements. The format is recognised by content, and each has a file in this folder. */
#pragma once

#include "calibrate/measurements.h"
#include "cluster/topology.h"

/* A path, which may also be a profiler's trace or a folder of them. */
gboolean cs_readers_load(CsMeasurements *measurements, const char *path, const CsTopology *topology,
                         GPtrArray *warnings, GError **error);

/* collsim-bench's output, CSV or an nccl-tests log, in any encoding. `name` is what errors call it. */
gboolean cs_readers_parse(CsMeasurements *measurements, const char *bytes, gsize length, const char *name,
                          GPtrArray *warnings, GError **error);

/* One decoded file. A reader may write over the text. */
typedef struct {
    CsMeasurements *measurements;
    char *text;
    const char *name; /* in the arena of `measurements` */
    GPtrArray *warnings;
} CsSource;

gboolean cs_bench_lines_recognise(const char *text);
gboolean cs_bench_lines_read(const CsSource *source, GError **error);
gboolean cs_csv_rows_recognise(const char *text);
gboolean cs_csv_rows_read(const CsSource *source, GError **error);
gboolean cs_nccl_log_read(const CsSource *source, GError **error);
