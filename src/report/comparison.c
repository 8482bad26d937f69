#include "report/comparison.h"

#include <math.h>
#include <string.h>

#include "base/units.h"

enum { SHOWN_INPUTS = 40 };
#define SLIGHT 0.0005 /* a change that would be printed as 0.0 */

/* A row of the comparison: something, and its value in each run. */
typedef struct {
    const char *key, *title;
    CsCell *cells;
} Row;

typedef struct {
    CsArena *arena;
    const GPtrArray *results;
    GArray *inputs, *figures, *collectives;
    GHashTable *places; /* by key: a row's cells */
} Comparison;

static const CsSummary *summary_at(const Comparison *comparison, guint run)
{
    return &((const CsResult *)g_ptr_array_index(comparison->results, run))->summary;
}

/* A run that has no value has an empty cell. */
static void put(Comparison *comparison, GArray *rows, const char *key, const char *title, guint run, CsCell cell)
{
    CsCell *cells = g_hash_table_lookup(comparison->places, key);
    if (!cells) {
        cells = cs_arena_array(comparison->arena, CsCell, comparison->results->len);
        Row row = {cs_arena_strdup(comparison->arena, key), title ? title : row.key, cells};
        g_array_append_val(rows, row);
        g_hash_table_insert(comparison->places, (gpointer)row.key, cells);
    }
    cells[run] = cell;
}

static void put_input(Comparison *comparison, const char *key, guint run, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    put(comparison, comparison->inputs, key, NULL, run,
        (CsCell){CS_FIELD_TEXT, .text = cs_arena_strdup(comparison->arena, valid)});
}

static void gather_inputs(Comparison *comparison, guint run, const GArray *inputs)
{
    const CsSummary *summary = summary_at(comparison, run);
    put_input(comparison, "workload", run, summary->workload);
    put_input(comparison, "topology", run, summary->topology);
    put_input(comparison, "schedule", run, summary->schedule);
    put_input(comparison, "estimator", run, summary->estimator);
    put_input(comparison, "memory_limit", run, cs_units_size(summary->limit_bytes).text);
    put_input(comparison, "version", run, summary->version);
    g_autoptr(GArray) parameters = cs_inputs_parameters(inputs, TRUE, comparison->arena);
    for (guint i = 0; i < parameters->len; i++)
        put_input(comparison, g_array_index(parameters, CsParameter, i).key, run,
                  g_array_index(parameters, CsParameter, i).value);
}

static void gather_results(Comparison *comparison, guint run)
{
    const CsResult *result = g_ptr_array_index(comparison->results, run);
    g_autoptr(CsTable) table = cs_table_of_records(&cs_summary_type, NULL);
    cs_table_add_record(table, &cs_summary_type, &result->summary);
    guint column = 0;
    for (const CsField *field = cs_summary_type.fields; field->key; field++, column++) {
        CsCell cell = cs_table_cell(table, 0, column);
        const char *title =
            field->offset == offsetof(CsSummary, critical_comm_ns) ? "critical communication" : field->title;
        if (title && field->type != CS_FIELD_ID && field->type != CS_FIELD_TEXT)
            put(comparison, comparison->figures, field->key, title, run, cell);
    }
    const GArray *collectives = result->parts[CS_PART_COLLECTIVES];
    for (guint i = 0; i < collectives->len; i++) {
        const CsCollectiveRow *row = &g_array_index(collectives, CsCollectiveRow, i);
        g_autofree char *key = g_strconcat(row->collective ? row->collective : "", " in ", row->group, NULL);
        put(comparison, comparison->collectives, key, NULL, run, (CsCell){CS_FIELD_TIME, .integer = row->exposed_ns});
    }
}

/* "400 Gb/s" and "50 GB/s" are the same. */
static gboolean differs(const Comparison *comparison, const Row *row)
{
    for (guint run = 1; run < comparison->results->len; run++)
        if (g_strcmp0(row->cells[run].text, row->cells[0].text) != 0 &&
            cs_inputs_number(row->cells[run].text) != cs_inputs_number(row->cells[0].text))
            return TRUE;
    return FALSE;
}

static gboolean is_filled(const Comparison *comparison, const Row *row)
{
    for (guint run = 0; run < comparison->results->len; run++)
        if (row->cells[run].type != CS_FIELD_TEXT)
            return TRUE;
    return FALSE;
}

static void keep_rows(const Comparison *comparison, GArray *rows, gboolean (*wanted)(const Comparison *, const Row *))
{
    guint kept = 0;
    for (guint i = 0; i < rows->len; i++)
        if (wanted(comparison, &g_array_index(rows, Row, i)))
            g_array_index(rows, Row, kept++) = g_array_index(rows, Row, i);
    g_array_set_size(rows, kept);
}

static CsLabel describe_change(CsCell first, CsCell cell)
{
    CsLabel label = {""};
    gboolean real = cell.type == CS_FIELD_REAL || cell.type == CS_FIELD_PERCENT;
    if (cell.type != first.type || cell.type == CS_FIELD_TEXT || cell.type == CS_FIELD_BOOL)
        return label;
    double before = real ? first.real : (double)first.integer, after = real ? cell.real : (double)cell.integer;
    if (cell.type == CS_FIELD_PERCENT && fabs(after - before) >= SLIGHT)
        g_snprintf(label.text, sizeof label.text, "%+.1f points", 100 * (after - before));
    else if (cell.type != CS_FIELD_PERCENT && before && fabs(after / before - 1) >= SLIGHT)
        g_snprintf(label.text, sizeof label.text, "%+.1f%%", 100 * (after / before - 1));
    return label;
}

/* For programs, with a `section`, it has keys and no changes. */
static void add_rows(CsTable *table, const Comparison *comparison, const GArray *rows, guint most, const char *section)
{
    for (guint i = 0; i < MIN(rows->len, most); i++) {
        const Row *row = &g_array_index(rows, Row, i);
        if (section)
            cs_table_add_cell(table, (CsCell){CS_FIELD_TEXT, .text = section});
        cs_table_add_cell(table, (CsCell){CS_FIELD_TEXT, .text = section ? row->key : row->title});
        for (guint run = 0; run < comparison->results->len; run++) {
            CsLabel change = describe_change(row->cells[0], row->cells[run]);
            cs_table_add_cell(table, row->cells[run]);
            if (run && !section)
                cs_table_add_cell(table, (CsCell){CS_FIELD_TEXT, .text = *change.text ? change.text : NULL});
        }
    }
}

static CsTable *start_table(const Comparison *comparison, gboolean for_people)
{
    CsTable *table = cs_table_new();
    if (!for_people)
        cs_table_add_column(table, "section", NULL);
    cs_table_add_column(table, "key", "");
    for (guint run = 0; run < comparison->results->len; run++) {
        g_autofree char *title =
            g_strdup_printf("run%c%" G_GINT64_FORMAT, for_people ? ' ' : '_', summary_at(comparison, run)->id);
        cs_table_add_column(table, title, title);
        if (run && for_people)
            cs_table_add_column(table, "change", "");
    }
    return table;
}

static void write_section(GString *out, const Comparison *comparison, const char *title, const GArray *rows)
{
    g_autoptr(CsTable) table = start_table(comparison, TRUE);
    guint most = rows == comparison->inputs ? SHOWN_INPUTS : G_MAXUINT;
    add_rows(table, comparison, rows, most, NULL);
    cs_render_section(out, title, table);
    if (rows->len > most)
        g_string_append_printf(out, "(and %u more, which --format csv lists)\n", rows->len - most);
}

/* Why runs that differ take the same time, or NULL. */
static const char *explain(const Comparison *comparison)
{
    gboolean same = TRUE, communicates = FALSE;
    for (guint run = 0; run < comparison->results->len; run++) {
        same &= summary_at(comparison, run)->step_ns == summary_at(comparison, 0)->step_ns;
        communicates |= summary_at(comparison, run)->critical_comm_ns > 0;
    }
    if (!comparison->inputs->len)
        return same ? "The inputs are the same."
                    : "The inputs are the same, so collsim's tables have changed between the runs.";
    if (!same)
        return NULL;
    return communicates ? "The step time is the same: nothing on the critical path depends on what differs."
                        : "The step time is the same: the critical path holds no communication.";
}

static void write_json(GString *out, const Comparison *comparison)
{
    g_autoptr(CsTable) table = cs_table_of_records(&cs_summary_type, NULL);
    for (guint run = 0; run < comparison->results->len; run++)
        cs_table_add_record(table, &cs_summary_type, summary_at(comparison, run));
    g_autoptr(CsJson) json = cs_json_new(out);
    cs_json_open_results(json);
    for (guint run = 0; run < comparison->results->len; run++) {
        const CsResult *result = g_ptr_array_index(comparison->results, run);
        yajl_gen_map_open(json);
        cs_json_key(json, "differences");
        yajl_gen_map_open(json);
        for (guint i = 0; i < comparison->inputs->len; i++)
            cs_json_cell(json, g_array_index(comparison->inputs, Row, i).key,
                         g_array_index(comparison->inputs, Row, i).cells[run]);
        yajl_gen_map_close(json);
        cs_json_row(json, table, run);
        cs_json_records(json, &cs_part_types[CS_PART_COLLECTIVES], result->parts[CS_PART_COLLECTIVES]);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    cs_json_cell(json, "note", (CsCell){CS_FIELD_TEXT, .text = explain(comparison)});
    yajl_gen_map_close(json);
}

static void write_out(GString *out, const Comparison *comparison, CsFormat format)
{
    if (format == CS_FORMAT_JSON) {
        write_json(out, comparison);
    } else if (format == CS_FORMAT_CSV) {
        g_autoptr(CsTable) table = start_table(comparison, FALSE);
        add_rows(table, comparison, comparison->inputs, G_MAXUINT, "input");
        add_rows(table, comparison, comparison->figures, G_MAXUINT, "result");
        add_rows(table, comparison, comparison->collectives, G_MAXUINT, "exposed_us");
        cs_render(out, table, format);
    } else {
        gsize start = out->len;
        write_section(out, comparison, "Inputs that differ", comparison->inputs);
        write_section(out, comparison, "Results", comparison->figures);
        write_section(out, comparison, "Exposed communication", comparison->collectives);
        g_string_erase(out, (gssize)start, 1);
        if (explain(comparison))
            g_string_append_printf(out, "\n%s\n", explain(comparison));
    }
}

void cs_report_comparison(GString *out, const GPtrArray *results, const GPtrArray *inputs, CsFormat format)
{
    g_autoptr(CsArena) arena = cs_arena_new();
    g_autoptr(GArray) differences = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GArray) collectives = g_array_new(FALSE, FALSE, sizeof(Row));
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    Comparison comparison = {arena, results, differences, figures, collectives, places};
    for (guint run = 0; run < results->len; run++)
        gather_inputs(&comparison, run, g_ptr_array_index(inputs, run));
    g_hash_table_remove_all(places);
    for (guint run = 0; run < results->len; run++)
        gather_results(&comparison, run);
    keep_rows(&comparison, differences, differs);
    keep_rows(&comparison, figures, is_filled);
    write_out(out, &comparison, format);
}
