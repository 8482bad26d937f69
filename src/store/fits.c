#include "store/fits.h"

#include "config.h"
#include "store/rows.h"

static gboolean save(CsStore *store, const CsOutcome *outcome, gint64 *id, GError **error)
{
    const CsFitSummary *fit = &outcome->summary;
    if (!cs_store_run(store,
                      "INSERT INTO fits (created, version, topology, output, measurements, held_out, error_before, "
                      "error_after, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      CS_SQL(CS_SQL_TEXT(fit->created), CS_SQL_TEXT(fit->version), CS_SQL_TEXT(fit->topology),
                             CS_SQL_TEXT(fit->output), CS_SQL_INT(fit->measurements), CS_SQL_INT(fit->held_out),
                             CS_SQL_REAL(fit->error_before), CS_SQL_REAL(fit->error_after), CS_SQL_TEXT(fit->text)),
                      NULL, error))
        return FALSE;
    *id = sqlite3_last_insert_rowid(store->db);
    g_autoptr(sqlite3_stmt) insert = cs_rows_prepare_insert(store->db, &cs_fit_row_type, "fit_id, position", 2, error);
    for (guint i = 0; insert && i < outcome->rows->len; i++)
        if (!cs_rows_insert(insert, &cs_fit_row_type, cs_record_at(&cs_fit_row_type, outcome->rows, i),
                            (gint64[]){*id, i}, error))
            return FALSE;
    return insert != NULL;
}

gboolean cs_fits_save(const char *path, CsOutcome *outcome, GError **error)
{
    g_autofree char *now = cs_store_now();
    outcome->summary.created = cs_arena_strdup(outcome->arena, now);
    outcome->summary.version = CS_VERSION;
    g_autoptr(CsStore) store = cs_store_open_for_writing(path, error);
    gint64 id = 0;
    if (!store || !cs_store_end(store, cs_store_begin(store, error) && save(store, outcome, &id, error), error))
        return FALSE;
    outcome->summary.id = id;
    return TRUE;
}

static gboolean select_rows(sqlite3 *db, const CsRecordType *type, const char *rest, gint64 id, GArray *rows,
                            CsArena *arena, GError **error)
{
    g_autoptr(sqlite3_stmt) select = cs_rows_prepare_select(db, type, rest, error);
    int status = select ? sqlite3_bind_int64(select, 1, id) : SQLITE_ERROR;
    for (guint i = 0; select && (status = sqlite3_step(select)) == SQLITE_ROW; i++)
        cs_rows_read(select, type, cs_record_at(type, g_array_set_size(rows, i + 1), i), arena);
    return select && (status == SQLITE_DONE || cs_schema_fail(db, error));
}

static gboolean load(CsStore *store, gint64 id, CsOutcome *outcome, GError **error)
{
    g_autoptr(GArray) found = cs_record_array_new(&cs_fit_summary_type);
    if (!select_rows(store->db, &cs_fit_summary_type, "WHERE ?1 IN (0, id) ORDER BY id DESC LIMIT 1", id, found,
                     outcome->arena, error))
        return FALSE;
    if (!found->len)
        return cs_fail(error, "holds no %sfit; name files of measurements, or run `collsim calibrate fit` first",
                       id ? "such " : "");
    outcome->summary = g_array_index(found, CsFitSummary, 0);
    return select_rows(store->db, &cs_fit_row_type, "WHERE fit_id = ? ORDER BY position", outcome->summary.id,
                       outcome->rows, outcome->arena, error);
}

CsOutcome *cs_fits_load(const char *path, gint64 id, GError **error)
{
    g_autoptr(CsStore) store = cs_store_open(path, error);
    g_autoptr(CsArena) arena = cs_arena_new();
    g_autoptr(CsOutcome) outcome = cs_outcome_new(arena);
    return store && cs_store_end(store, cs_store_begin(store, error) && load(store, id, outcome, error), error)
               ? g_steal_pointer(&outcome)
               : NULL;
}
