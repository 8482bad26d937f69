/* A table with a row for each measured collective. */
#include "base/csv.h"
#include "calibrate/readers/readers.h"
#include "calibrate/readers/setup_fields.h"

static const char *const columns[] = {"collective", "nodes",    "ranks_per_node", "size_bytes", "time_us",
                                      "algorithm",  "protocol", "dtype",          NULL};

gboolean cs_csv_rows_recognise(const char *text)
{
    return cs_csv_has_header(text, columns);
}

gboolean cs_csv_rows_read(const CsMeasuredText *source, GError **error)
{
    static const char *const numeric[] = {"time_us", "size_bytes", "nodes", "ranks_per_node", NULL};
    g_autoptr(CsDoc) rows = cs_csv_parse(source->text, source->name, columns, numeric, error);
    for (int i = 0; i < cs_doc_length(rows); i++) {
        g_autoptr(CsFields) fields = cs_fields_new(cs_doc_at(rows, i));
        CsMeasurement row = {source->name, cs_doc_at(rows, i)->place.line};
        cs_setup_fields_read(source->measurements, fields, &row);
        row.dtype = cs_fields_dtype(fields, "dtype", CS_DTYPE_BF16);
        row.time_us = cs_setup_fields_time(fields, "time_us");
        if (!cs_fields_finish(fields, error) || !cs_measurements_add(source->measurements, &row, error))
            return FALSE;
    }
    return rows != NULL;
}
