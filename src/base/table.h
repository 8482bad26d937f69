/* Rows of typed cells, on their way to being printed. A table owns all its text. */
#pragma once

#include "base/arena.h"
#include "base/record.h"

typedef struct {
    CsFieldType type;
    union {
        const char *text; /* NULL is an empty cell */
        gint64 integer;
        double real;
    };
} CsCell;

typedef struct {
    CsArena *arena;
    GPtrArray *keys, *titles; /* a NULL title keeps the column from people */
    GArray *cells;            /* row after row */
    gboolean exact;           /* people see reals in full, not to two decimals */
} CsTable;

CsTable *cs_table_new(void);
void cs_table_free(CsTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsTable, cs_table_free)

void cs_table_add_column(CsTable *table, const char *key, const char *title);
void cs_table_add_cell(CsTable *table, CsCell cell);

/* A table with a column for each field, and a row for each record of `records`, which may be NULL. */
CsTable *cs_table_of_records(const CsRecordType *type, const GArray *records);
void cs_table_add_record(CsTable *table, const CsRecordType *type, gconstpointer record);

/* Changes what people see of a column. */
void cs_table_retitle(CsTable *table, const char *key, const char *title);

static inline guint cs_table_rows(const CsTable *table)
{
    return table->keys->len ? table->cells->len / table->keys->len : 0;
}

static inline CsCell cs_table_cell(const CsTable *table, guint row, guint column)
{
    return g_array_index(table->cells, CsCell, row * table->keys->len + column);
}
