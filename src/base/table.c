#include "base/table.h"

#include <math.h>

CsTable *cs_table_new(void)
{
    CsTable *table = g_new0(CsTable, 1);
    *table = (CsTable){cs_arena_new(), g_ptr_array_new(), g_ptr_array_new(),
                       .cells = g_array_new(FALSE, FALSE, sizeof(CsCell))};
    return table;
}

void cs_table_free(CsTable *table)
{
    cs_arena_unref(table->arena);
    g_ptr_array_unref(table->keys);
    g_ptr_array_unref(table->titles);
    g_array_unref(table->cells);
    g_free(table);
}

static const char *keep_text(CsTable *table, const char *text)
{
    g_autofree char *mended = text && !g_utf8_validate(text, -1, NULL) ? g_utf8_make_valid(text, -1) : NULL;
    return cs_arena_strdup(table->arena, mended ? mended : text);
}

void cs_table_add_column(CsTable *table, const char *key, const char *title)
{
    g_ptr_array_add(table->keys, (gpointer)keep_text(table, key));
    g_ptr_array_add(table->titles, (gpointer)keep_text(table, title));
}

void cs_table_add_cell(CsTable *table, CsCell cell)
{
    gboolean real = cell.type == CS_FIELD_REAL || cell.type == CS_FIELD_PERCENT;
    if ((real && !isfinite(cell.real)) || (cell.type == CS_FIELD_ID && !cell.integer) ||
        ((cell.type == CS_FIELD_BYTES || cell.type == CS_FIELD_TIME) && cell.integer == -1))
        cell = (CsCell){CS_FIELD_TEXT, .text = NULL};
    if (cell.type == CS_FIELD_TEXT)
        cell.text = keep_text(table, cell.text);
    g_array_append_val(table->cells, cell);
}

void cs_table_add_record(CsTable *table, const CsRecordType *type, gconstpointer record)
{
    for (const CsField *field = type->fields; field->key; field++) {
        CsCell cell = {.type = field->type};
        if (field->type == CS_FIELD_TEXT)
            cell.text = CS_RECORD_FIELD(const char *, record, field);
        else if (field->type == CS_FIELD_REAL || field->type == CS_FIELD_PERCENT)
            cell.real = CS_RECORD_FIELD(double, record, field);
        else
            cell.integer = CS_RECORD_FIELD(gint64, record, field);
        cs_table_add_cell(table, cell);
    }
}

CsTable *cs_table_of_records(const CsRecordType *type, const GArray *records)
{
    CsTable *table = cs_table_new();
    for (const CsField *field = type->fields; field->key; field++)
        cs_table_add_column(table, field->key, field->title);
    for (guint i = 0; records && i < records->len; i++)
        cs_table_add_record(table, type, cs_record_at(type, records, i));
    return table;
}

void cs_table_retitle(CsTable *table, const char *key, const char *title)
{
    guint column;
    if (g_ptr_array_find_with_equal_func(table->keys, key, g_str_equal, &column))
        g_ptr_array_index(table->titles, column) = (gpointer)keep_text(table, title);
}
