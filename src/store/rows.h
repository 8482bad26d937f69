/* Records to and from the table that has their name and their fields. */
#pragma once

#include "base/arena.h"
#include "base/record.h"
#include "store/schema.h"

/* A statement whose first parameters are the fields, and whose last are `extra`, a list of `extras` columns. */
sqlite3_stmt *cs_rows_prepare_insert(sqlite3 *db, const CsRecordType *type, const char *extra, int extras,
                                     GError **error);

/* Binds the fields and then the extra values, and runs it. */
gboolean cs_rows_insert(sqlite3_stmt *insert, const CsRecordType *type, gconstpointer record, const gint64 *extra,
                        GError **error);

/* A statement that selects the fields, with `rest` after the table's name. */
sqlite3_stmt *cs_rows_prepare_select(sqlite3 *db, const CsRecordType *type, const char *rest, GError **error);

/* Reads the current row. */
void cs_rows_read(sqlite3_stmt *select, const CsRecordType *type, gpointer record, CsArena *arena);
