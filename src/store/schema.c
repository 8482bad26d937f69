#include "store/schema.h"

enum { APPLICATION_ID = 0x4353494d }; /* "CSIM" */

#define OF_RUN "run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL, "
#define IN_ORDER ", PRIMARY KEY (run_id, position)) WITHOUT ROWID;"

/* Entry i takes a database from version i to i + 1. A released entry never changes. */
static const char *const migrations[] = {
    "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, batch INTEGER, name TEXT, created TEXT, workload TEXT, "
    "topology TEXT, schedule TEXT, estimator TEXT, version TEXT, gpus INTEGER, makespan_us REAL, step_time_us REAL, "
    "lower_bound_us REAL, above_bound REAL, compute_us REAL, interference_us REAL, comm_us REAL, hidden_comm_us REAL, "
    "exposed_comm_us REAL, peer_wait_us REAL, idle_us REAL, peak_memory_bytes INTEGER, memory_limit_bytes INTEGER, "
    "fits INTEGER, critical_compute_us REAL, critical_comm_us REAL, busiest_link TEXT, busiest_link_utilization REAL, "
    "tokens_per_s REAL, mfu REAL, pipeline_bubble REAL, weight_bytes INTEGER, gradient_bytes INTEGER, optimizer_bytes "
    "INTEGER, activation_bytes INTEGER, comm_buffer_bytes INTEGER);"
    "CREATE TABLE notes (" OF_RUN "text TEXT" IN_ORDER
    "CREATE TABLE texts (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL);"
    "CREATE TABLE run_texts (" OF_RUN "kind TEXT, name TEXT, sha256 TEXT REFERENCES texts" IN_ORDER
    "CREATE VIEW inputs AS SELECT run_id, position, kind, name, text FROM run_texts JOIN texts USING (sha256);"
    "CREATE TABLE ranks (" OF_RUN "rank INTEGER, count INTEGER, span_us REAL, compute_us REAL, comm_us REAL, "
    "exposed_comm_us REAL, peer_wait_us REAL, idle_us REAL, peak_memory_bytes INTEGER" IN_ORDER
    "CREATE TABLE collectives (" OF_RUN "\"group\" TEXT, collective TEXT, calls INTEGER, size_bytes INTEGER, "
    "time_us REAL, exposed_us REAL" IN_ORDER "CREATE TABLE critical_path (" OF_RUN
    "rank INTEGER, kind TEXT, first_task TEXT, last_task TEXT, tasks INTEGER, "
    "start_us REAL, time_us REAL" IN_ORDER "CREATE TABLE peak_buffers (" OF_RUN
    "rank INTEGER, buffer TEXT, size_bytes INTEGER" IN_ORDER "CREATE TABLE moves (" OF_RUN
    "gain_us REAL, advice TEXT" IN_ORDER "CREATE TABLE tasks (" OF_RUN
    "rank INTEGER, stream_index INTEGER, stream TEXT, name TEXT, op TEXT, kind TEXT, "
    "start_us REAL, end_us REAL, peer_wait_us REAL, size_bytes INTEGER, algorithm TEXT, protocol TEXT" IN_ORDER,
};

gboolean cs_schema_fail(sqlite3 *db, GError **error)
{
    if (sqlite3_errcode(db) == SQLITE_NOTADB)
        return cs_fail(error, "not a collsim database");
    return cs_fail_as(error, CS_ERROR_SYSTEM, "%s", sqlite3_errmsg(db));
}

gboolean cs_schema_exec(sqlite3 *db, const char *sql, GError **error)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || cs_schema_fail(db, error);
}

sqlite3_stmt *cs_schema_prepare(sqlite3 *db, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        cs_schema_fail(db, error);
    return statement;
}

gboolean cs_schema_check(sqlite3 *db, int *version, GError **error)
{
    g_autoptr(sqlite3_stmt) header =
        cs_schema_prepare(db,
                          "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                          "FROM pragma_application_id, pragma_user_version",
                          error);
    if (!header)
        return FALSE;
    if (sqlite3_step(header) != SQLITE_ROW)
        return cs_schema_fail(db, error);
    int owner = sqlite3_column_int(header, 0);
    *version = sqlite3_column_int(header, 1);
    if (owner != APPLICATION_ID ? owner || *version || sqlite3_column_int(header, 2) : *version < 1)
        return cs_fail(error, "not a collsim database");
    return *version <= (int)G_N_ELEMENTS(migrations) ||
           cs_fail(error, "written by a newer collsim (schema %d; this one knows up to %d)", *version,
                   (int)G_N_ELEMENTS(migrations));
}

gboolean cs_schema_migrate(sqlite3 *db, GError **error)
{
    int version;
    if (!cs_schema_check(db, &version, error))
        return FALSE;
    for (; version < (int)G_N_ELEMENTS(migrations); version++) {
        g_autofree char *stamp =
            g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, version + 1);
        if (!cs_schema_exec(db, migrations[version], error) || !cs_schema_exec(db, stamp, error))
            return FALSE;
    }
    return TRUE;
}
