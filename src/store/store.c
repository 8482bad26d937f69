#include "store/store.h"

#include <string.h>

#include "base/text.h"
#include "store/rows.h"

enum { LOCK_WAIT_MS = 60000 };

struct CsStore {
    sqlite3 *db;
    char *path;
};

static gboolean blame(const char *path, GError **error)
{
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

/* A NULL `file` is a database in memory. */
static CsStore *connect_to(const char *path, const char *file, int flags, GError **error)
{
    g_autoptr(CsStore) store = g_new0(CsStore, 1);
    store->path = g_strdup(path);
    /* An absolute path is never taken for a URI or for ":memory:". */
    g_autofree char *absolute = file ? g_canonicalize_filename(file, NULL) : g_strdup(":memory:");
    if (sqlite3_open_v2(absolute, &store->db, flags, NULL) != SQLITE_OK) {
        cs_schema_fail(store->db, error);
        blame(path, error);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, LOCK_WAIT_MS);
    return g_steal_pointer(&store);
}

void cs_store_close(CsStore *store)
{
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}

CsStore *cs_store_open(const char *path, GError **error)
{
    int version = 0;
    g_autoptr(CsStore) store = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        /* Opened for writing where that is allowed, so that what a killed writer left is rolled back. */
        store = connect_to(path, path, SQLITE_OPEN_READWRITE, error);
        if (!store || !(cs_schema_check(store->db, &version, error) || blame(path, error)))
            return NULL;
    }
    if (!version) {
        g_clear_pointer(&store, cs_store_close);
        store = connect_to(path, NULL, SQLITE_OPEN_READWRITE, error);
        if (!store || !cs_schema_migrate(store->db, error))
            return NULL;
    }
    sqlite3_limit(store->db, SQLITE_LIMIT_ATTACHED, 0);
    return cs_schema_exec(store->db, "PRAGMA query_only = ON", error) ? g_steal_pointer(&store) : NULL;
}

gboolean cs_store_check(const char *path, GError **error)
{
    g_autoptr(CsStore) store = cs_text_check_writable(path, error) ? cs_store_open(path, error) : NULL;
    return store != NULL;
}

gboolean cs_store_check_name(const char *name, GError **error)
{
    return (strcmp(name, "last") != 0 && name[strspn(name, "0123456789")]) ||
           cs_fail(error, "\"%s\" cannot name a run: numbers are ids, and \"last\" is the latest run", name);
}

static gboolean save_inputs(sqlite3 *db, gint64 run, const GArray *inputs, GError **error)
{
    g_autoptr(sqlite3_stmt) text = cs_schema_prepare(db, "INSERT OR IGNORE INTO texts VALUES (?, ?)", error);
    g_autoptr(sqlite3_stmt) link =
        text ? cs_schema_prepare(db, "INSERT INTO run_texts VALUES (?, ?, ?, ?, ?)", error) : NULL;
    for (guint i = 0; link && i < inputs->len; i++) {
        const CsStoreInput *input = &g_array_index(inputs, CsStoreInput, i);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, input->text, -1);
        sqlite3_bind_text(text, 1, sum, -1, SQLITE_STATIC);
        sqlite3_bind_text(text, 2, input->text, -1, SQLITE_STATIC);
        sqlite3_bind_int64(link, 1, run);
        sqlite3_bind_int64(link, 2, i);
        sqlite3_bind_text(link, 3, input->kind, -1, SQLITE_STATIC);
        sqlite3_bind_text(link, 4, input->name, -1, SQLITE_STATIC);
        sqlite3_bind_text(link, 5, sum, -1, SQLITE_STATIC);
        if (sqlite3_step(text) != SQLITE_DONE || sqlite3_step(link) != SQLITE_DONE)
            return cs_schema_fail(db, error);
        sqlite3_reset(text);
        sqlite3_reset(link);
    }
    return link != NULL;
}

static gboolean save_part(sqlite3 *db, gint64 run, const CsRecordType *type, const GArray *rows, GError **error)
{
    g_autoptr(sqlite3_stmt) insert = cs_rows_prepare_insert(db, type, "run_id, position", 2, error);
    for (guint i = 0; insert && i < rows->len; i++)
        if (!cs_rows_insert(insert, type, cs_record_at(type, rows, i), (gint64[]){run, i}, error))
            return FALSE;
    return insert != NULL;
}

static gboolean save_all(sqlite3 *db, GPtrArray *results, const GArray *inputs, GError **error)
{
    if (!cs_schema_exec(db, "PRAGMA foreign_keys = ON; BEGIN IMMEDIATE", error) || !cs_schema_migrate(db, error))
        return FALSE;
    g_autoptr(sqlite3_stmt) insert = cs_rows_prepare_insert(db, &cs_summary_type, "batch", 1, error);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *created = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    gint64 batch = 0;
    for (guint i = 0; i < results->len; i++) {
        CsResult *result = g_ptr_array_index(results, i);
        result->summary.created = cs_arena_strdup(result->arena, created);
        if (!insert || !cs_rows_insert(insert, &cs_summary_type, &result->summary, &batch, error))
            return FALSE;
        gint64 id = result->summary.id = sqlite3_last_insert_rowid(db);
        if (!batch && !cs_schema_exec(db, "UPDATE runs SET batch = id WHERE id = last_insert_rowid()", error))
            return FALSE;
        batch = batch ? batch : id;
        if (!save_inputs(db, id, inputs, error))
            return FALSE;
        for (int part = 0; part < CS_PART_COUNT; part++)
            if (!save_part(db, id, &cs_part_types[part], result->parts[part], error))
                return FALSE;
    }
    return cs_schema_exec(db, "COMMIT", error);
}

gboolean cs_store_save(const char *path, GPtrArray *results, const GArray *inputs, GError **error)
{
    g_autoptr(CsStore) store = connect_to(path, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    if (store && (save_all(store->db, results, inputs, error) || blame(path, error)))
        return TRUE;
    /* Closing rolls the transaction back. */
    for (guint i = 0; i < results->len; i++)
        ((CsResult *)g_ptr_array_index(results, i))->summary.id = 0;
    return FALSE;
}

static gboolean load_rows(sqlite3 *db, gint64 run, const CsRecordType *type, GArray *rows, CsArena *arena,
                          GError **error)
{
    g_autoptr(sqlite3_stmt) select = cs_rows_prepare_select(db, type, "WHERE run_id = ? ORDER BY position", error);
    if (!select)
        return FALSE;
    sqlite3_bind_int64(select, 1, run);
    int status;
    while ((status = sqlite3_step(select)) == SQLITE_ROW) {
        g_array_set_size(rows, rows->len + 1);
        cs_rows_read(select, type, cs_record_at(type, rows, rows->len - 1), arena);
    }
    return status == SQLITE_DONE || cs_schema_fail(db, error);
}

/* Loads the first `parts` parts of the runs that `rest` selects. */
static gboolean load_runs(CsStore *store, const char *rest, const char *value, int parts, GPtrArray *results,
                          GError **error)
{
    g_autoptr(sqlite3_stmt) select = cs_rows_prepare_select(store->db, &cs_summary_type, rest, error);
    if (!select)
        return blame(store->path, error);
    if (sqlite3_bind_parameter_count(select))
        sqlite3_bind_text(select, 1, value, -1, SQLITE_STATIC);
    int status;
    while ((status = sqlite3_step(select)) == SQLITE_ROW) {
        CsResult *result = cs_result_new();
        g_ptr_array_add(results, result);
        cs_rows_read(select, &cs_summary_type, &result->summary, result->arena);
        for (int part = 0; part < parts; part++)
            if (!load_rows(store->db, result->summary.id, &cs_part_types[part], result->parts[part], result->arena,
                           error))
                return blame(store->path, error);
    }
    return status == SQLITE_DONE || cs_schema_fail(store->db, error) || blame(store->path, error);
}

gboolean cs_store_load(CsStore *store, const char *run, gboolean with_timeline, GPtrArray *results, GError **error)
{
    const char *rest = cs_store_check_name(run, NULL)
                           ? "WHERE batch = (SELECT max(batch) FROM runs WHERE name = ?) ORDER BY id"
                       : strcmp(run, "last") ? "WHERE id = ?"
                                             : "WHERE batch = (SELECT max(batch) FROM runs) ORDER BY id";
    guint before = results->len;
    return load_runs(store, rest, run, with_timeline ? CS_PART_COUNT : CS_PART_TASKS, results, error) &&
           (results->len > before ||
            cs_fail(error, "%s has no run \"%s\"; `collsim runs` lists them", store->path, run));
}

GArray *cs_store_load_inputs(CsStore *store, gint64 run, CsArena *arena, GError **error)
{
    static const CsField fields[] = {CS_FIELD(CsStoreInput, kind, "kind", NULL, TEXT),
                                     CS_FIELD(CsStoreInput, name, "name", NULL, TEXT),
                                     CS_FIELD(CsStoreInput, text, "text", NULL, TEXT),
                                     {0}};
    static const CsRecordType type = {"inputs", sizeof(CsStoreInput), fields};
    g_autoptr(GArray) inputs = cs_record_array_new(&type);
    return load_rows(store->db, run, &type, inputs, arena, error) || blame(store->path, error)
               ? g_steal_pointer(&inputs)
               : NULL;
}

GPtrArray *cs_store_list(CsStore *store, GError **error)
{
    g_autoptr(GPtrArray) results = cs_results_new();
    return load_runs(store, "ORDER BY id", NULL, 0, results, error) ? g_steal_pointer(&results) : NULL;
}

static CsCell read_cell(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return (CsCell){CS_FIELD_INT, .integer = sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT:
        return (CsCell){CS_FIELD_REAL, .real = sqlite3_column_double(statement, column)};
    default:
        return (CsCell){CS_FIELD_TEXT, .text = (const char *)sqlite3_column_text(statement, column)};
    }
}

static gboolean prepare_query(sqlite3 *db, const char *sql, sqlite3_stmt **statement, GError **error)
{
    const char *rest;
    g_autoptr(sqlite3_stmt) second = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, statement, &rest) != SQLITE_OK)
        return cs_fail(error, "the query: %s", sqlite3_errmsg(db));
    if (!*statement || sqlite3_prepare_v2(db, rest, -1, &second, NULL) != SQLITE_OK || second)
        return cs_fail(error, "the query must be one SQL statement");
    return (sqlite3_stmt_readonly(*statement) && sqlite3_column_count(*statement)) ||
           cs_fail(error, "a query may only read the database");
}

CsTable *cs_store_query(CsStore *store, const char *sql, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (!prepare_query(store->db, sql, &statement, error))
        return NULL;
    g_autoptr(CsTable) table = cs_table_new();
    table->exact = TRUE;
    int columns = sqlite3_column_count(statement), status;
    for (int i = 0; i < columns; i++)
        cs_table_add_column(table, sqlite3_column_name(statement, i), sqlite3_column_name(statement, i));
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        for (int i = 0; i < columns; i++)
            cs_table_add_cell(table, read_cell(statement, i));
    if (status == SQLITE_DONE)
        return g_steal_pointer(&table);
    cs_fail_as(error, status == SQLITE_ERROR ? CS_ERROR_INPUT : CS_ERROR_SYSTEM, "the query: %s",
               sqlite3_errmsg(store->db));
    return NULL;
}
