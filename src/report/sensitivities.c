#include "report/sensitivities.h"

#include "report/results.h"
#include "study/sensitivity.h"

static const CsResult *result_at(const GPtrArray *results, guint index)
{
    return g_ptr_array_index(results, index);
}

static void write_json(GString *out, const GPtrArray *results, const GPtrArray *rankings)
{
    g_autoptr(CsJson) json = cs_json_new(out);
    cs_json_open_results(json);
    for (guint i = 0; i < results->len; i++) {
        yajl_gen_map_open(json);
        cs_report_result_json(json, result_at(results, i));
        cs_json_records(json, &cs_sensitivity_type, g_ptr_array_index(rankings, i));
        yajl_gen_map_close(json);
    }
    cs_json_close_results(json);
}

static void write_csv(GString *out, const GPtrArray *results, const GPtrArray *rankings)
{
    g_autoptr(CsTable) table = cs_table_of_records(&cs_sensitivity_type, NULL);
    cs_table_add_column(table, "schedule", NULL);
    for (guint i = 0; i < results->len; i++) {
        const GArray *rows = g_ptr_array_index(rankings, i);
        for (guint row = 0; row < rows->len; row++) {
            cs_table_add_record(table, &cs_sensitivity_type, cs_record_at(&cs_sensitivity_type, rows, row));
            cs_table_add_cell(table, (CsCell){CS_FIELD_TEXT, .text = result_at(results, i)->summary.schedule});
        }
    }
    cs_render(out, table, CS_FORMAT_CSV);
}

void cs_report_sensitivities(GString *out, const GPtrArray *results, const GPtrArray *rankings, CsFormat format,
                             gboolean in_full)
{
    if (format != CS_FORMAT_TABLE) {
        (format == CS_FORMAT_JSON ? write_json : write_csv)(out, results, rankings);
        return;
    }
    cs_report_results(out, results, format, in_full);
    for (guint i = 0; i < results->len; i++) {
        g_autoptr(CsTable) table = cs_table_of_records(&cs_sensitivity_type, g_ptr_array_index(rankings, i));
        g_autofree char *title =
            g_strconcat(result_at(results, i)->summary.schedule, ": what would help most, in the same order", NULL);
        cs_render_section(out, title, table);
    }
}
