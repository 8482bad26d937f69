/* An open database. Writes are transactions with a rollback journal, which also works on network file systems. A
 * connection belongs to one thread. A file that is not ours, or is from a newer version, is refused untouched. */
#pragma once

#include "base/table.h"
#include "store/schema.h"

typedef struct {
    sqlite3 *db;
    char *path;
} CsStore;

/* For reading. A file that does not exist reads as one with no runs. */
CsStore *cs_store_open(const char *path, GError **error);

/* Creates the file if need be. */
CsStore *cs_store_open_for_writing(const char *path, GError **error);
void cs_store_close(CsStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsStore, cs_store_close)

/* Checks that a write has a chance, and neither creates nor changes the file. */
gboolean cs_store_check(const char *path, GError **error);

/* Starts a transaction: of writes, for which it waits its turn, or on a store for reading, of reads that agree. */
gboolean cs_store_begin(CsStore *store, GError **error);

/* Commits if `ok`. Otherwise, or if that fails, rolls back, names the file before the error, and yields FALSE. */
gboolean cs_store_end(CsStore *store, gboolean ok, GError **error);

/* Names the file before an error that is set, and yields FALSE. */
gboolean cs_store_blame(const CsStore *store, GError **error);

/* The values of a statement's parameters, as in CS_SQL(CS_SQL_INT(id), CS_SQL_TEXT(name)); NULL if it has none. */
#define CS_SQL(...) ((const CsCell[]){__VA_ARGS__})
#define CS_SQL_INT(value) ((CsCell){CS_FIELD_INT, .integer = (value)})
#define CS_SQL_ID(value) ((CsCell){CS_FIELD_ID, .integer = (value)})
#define CS_SQL_REAL(value) ((CsCell){CS_FIELD_REAL, .real = (value)})
#define CS_SQL_TEXT(value) ((CsCell){CS_FIELD_TEXT, .text = (value)})

/* One statement, ready to step. */
sqlite3_stmt *cs_store_prepare(CsStore *store, const char *sql, const CsCell *values, GError **error);

/* Runs one. `first`, if given, receives the first column of the first row, or 0. */
gboolean cs_store_run(CsStore *store, const char *sql, const CsCell *values, gint64 *first, GError **error);

/* The time in UTC, as the database writes it: 2025-01-31T09:30:00Z. */
char *cs_store_now(void);
