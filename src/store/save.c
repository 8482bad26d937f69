#include "store/save.h"

#include <string.h>

#include "store/rows.h"

typedef struct {
    CsStore *store;
    const char *now;
    gint64 study;
} Writer;

gboolean cs_store_check_name(const char *name, GError **error)
{
    return (strcmp(name, "last") != 0 && name[strspn(name, "0123456789")]) ||
           cs_fail(error, "\"%s\" cannot name a run: numbers are ids, and \"last\" is the latest run", name);
}

static gboolean save_inputs(CsStore *store, gint64 run, const GArray *inputs, GError **error)
{
    for (guint i = 0; i < inputs->len; i++) {
        const CsStoreInput *input = &g_array_index(inputs, CsStoreInput, i);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, input->text, -1);
        if (!cs_store_run(store, "INSERT OR IGNORE INTO texts VALUES (?, ?)",
                          CS_SQL(CS_SQL_TEXT(sum), CS_SQL_TEXT(input->text)), NULL, error) ||
            !cs_store_run(store, "INSERT INTO run_texts VALUES (?, ?, ?, ?, ?)",
                          CS_SQL(CS_SQL_INT(run), CS_SQL_INT(i), CS_SQL_TEXT(input->kind), CS_SQL_TEXT(input->name),
                                 CS_SQL_TEXT(sum)),
                          NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean save_rows(CsStore *store, gint64 run, const CsRecordType *type, const GArray *rows, GError **error)
{
    if (!rows->len)
        return TRUE;
    g_autoptr(sqlite3_stmt) insert = cs_rows_prepare_insert(store->db, type, "run_id, position", 2, error);
    for (guint i = 0; insert && i < rows->len; i++)
        if (!cs_rows_insert(insert, type, cs_record_at(type, rows, i), (gint64[]){run, i}, error))
            return FALSE;
    return insert != NULL;
}

/* A result whose id is 0 gets the next. */
static gboolean save_run(const Writer *writer, CsResult *result, const GArray *inputs, const char *fingerprint,
                         GError **error)
{
    CsStore *store = writer->store;
    CsSummary *summary = &result->summary;
    gboolean timeline = result->parts[CS_PART_TASKS]->len && result->parts[CS_PART_TASKS]->len <= CS_MOST_STORED_TASKS;
    summary->created = summary->created ? summary->created : cs_arena_strdup(result->arena, writer->now);
    g_autoptr(sqlite3_stmt) insert = cs_rows_prepare_insert(store->db, &cs_summary_type, "has_timeline", 1, error);
    if (!insert || !cs_rows_insert(insert, &cs_summary_type, summary, (gint64[]){timeline}, error))
        return FALSE;
    summary->id = sqlite3_last_insert_rowid(store->db);
    g_autoptr(CsArena) arena = cs_arena_new();
    g_autoptr(GArray) parameters = cs_inputs_parameters(inputs, FALSE, arena);
    gboolean ok = cs_store_run(store, "UPDATE runs SET fingerprint = ? WHERE id = ?",
                               CS_SQL(CS_SQL_TEXT(fingerprint), CS_SQL_INT(summary->id)), NULL, error) &&
                  save_inputs(store, summary->id, inputs, error) &&
                  save_rows(store, summary->id, &cs_parameter_type, parameters, error);
    for (int part = 0; ok && part < (timeline ? CS_PART_COUNT : CS_PART_TASKS); part++)
        ok = save_rows(store, summary->id, &cs_part_types[part], result->parts[part], error);
    return ok;
}

/* Makes the study the latest. */
static gboolean save_study(Writer *writer, const CsStudy *study, GError **error)
{
    const CsCell *values = CS_SQL(CS_SQL_TEXT(study->uid), CS_SQL_TEXT(study->command), CS_SQL_TEXT(study->name),
                                  CS_SQL_INT(study->size), CS_SQL_TEXT(writer->now));
    return cs_store_run(writer->store,
                        "INSERT INTO studies (uid, command, name, size, updated, sequence) "
                        "VALUES (?, ?, ?, ?, ?, (SELECT coalesce(max(sequence), 0) + 1 FROM studies)) "
                        "ON CONFLICT (uid) DO UPDATE SET size = excluded.size, updated = excluded.updated, "
                        "sequence = excluded.sequence",
                        values, NULL, error) &&
           cs_store_run(writer->store, "SELECT id FROM studies WHERE uid = ?", values, &writer->study, error);
}

static gboolean save_point(const Writer *writer, const CsPoint *point, GError **error)
{
    g_autofree char *settings = g_strjoinv(", ", point->assignments);
    gboolean ok = cs_store_run(writer->store,
                               "INSERT OR REPLACE INTO points (study_id, position, settings, run_id, error, status, "
                               "finished) VALUES (?, ?, ?, ?, ?, ?, ?)",
                               CS_SQL(CS_SQL_INT(writer->study), CS_SQL_INT(point->position), CS_SQL_TEXT(settings),
                                      CS_SQL_ID(point->result ? point->result->summary.id : 0),
                                      CS_SQL_TEXT(point->problem ? point->problem->message : NULL),
                                      CS_SQL_INT(point->problem ? point->problem->code : 0), CS_SQL_TEXT(writer->now)),
                               NULL, error);
    for (int i = 0; ok && point->assignments[i]; i++) {
        g_auto(GStrv) sides = g_strsplit(point->assignments[i], "=", 2);
        ok = cs_store_run(writer->store, "INSERT INTO point_values VALUES (?, ?, ?, ?, ?, ?)",
                          CS_SQL(CS_SQL_INT(writer->study), CS_SQL_INT(point->position), CS_SQL_INT(i),
                                 CS_SQL_TEXT(sides[0]), CS_SQL_TEXT(sides[1]), CS_SQL_REAL(cs_inputs_number(sides[1]))),
                          NULL, error);
    }
    return ok;
}

static gboolean save_results(Writer *writer, GPtrArray *results, const GArray *inputs, GError **error)
{
    const CsResult *first = g_ptr_array_index(results, 0);
    g_autoptr(CsStudy) study = cs_study_new("simulate", first->summary.name, NULL, results->len);
    g_autofree char *tables = cs_inputs_digest_tables(error);
    gboolean ok = tables && cs_store_begin(writer->store, error) && save_study(writer, study, error);
    for (guint i = 0; ok && i < results->len; i++) {
        CsResult *result = g_ptr_array_index(results, i);
        g_autofree char *fingerprint = cs_inputs_fingerprint(inputs, &result->summary, tables);
        g_autofree char *assignment = g_strconcat("schedule=", result->summary.schedule, NULL);
        result->summary.id = 0;
        ok = save_run(writer, result, inputs, fingerprint, error) &&
             save_point(writer, &(CsPoint){i, (char *[]){assignment, NULL}, result}, error);
    }
    return cs_store_end(writer->store, ok, error);
}

gboolean cs_store_save(const char *path, GPtrArray *results, const GArray *inputs, GError **error)
{
    g_autoptr(CsStore) store = cs_store_open_for_writing(path, error);
    g_autofree char *now = cs_store_now();
    if (store && save_results(&(Writer){store, now}, results, inputs, error))
        return TRUE;
    for (guint i = 0; i < results->len; i++)
        ((CsResult *)g_ptr_array_index(results, i))->summary.id = 0;
    return FALSE;
}

static gboolean reserve(CsStore *store, CsIdBlock *ids, GError **error)
{
    return cs_store_run(store, "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'runs'", NULL,
                        &ids->first, error) &&
           cs_store_run(store, "DELETE FROM sqlite_sequence WHERE name = 'runs'", NULL, NULL, error) &&
           cs_store_run(store, "INSERT INTO sqlite_sequence VALUES ('runs', ?)",
                        CS_SQL(CS_SQL_INT(ids->first + ids->count - 1)), NULL, error);
}

static gboolean find_or_save(const Writer *writer, const CsFinishedPoint *finished, CsIdBlock *ids, GError **error)
{
    CsResult *result = finished->point->result;
    if (!cs_store_run(writer->store, "SELECT max(id) FROM runs WHERE fingerprint = ?",
                      CS_SQL(CS_SQL_TEXT(finished->fingerprint)), &result->summary.id, error))
        return FALSE;
    if (result->summary.id)
        return TRUE;
    if (!ids->first && !reserve(writer->store, ids, error))
        return FALSE;
    result->summary.id = ids->first + finished->index;
    return save_run(writer, result, finished->inputs, finished->fingerprint, error);
}

gboolean cs_store_save_points(CsStore *store, const CsStudy *study, const CsFinishedPoint *finished, guint count,
                              CsIdBlock *ids, GError **error)
{
    g_autofree char *now = cs_store_now();
    Writer writer = {store, now};
    gboolean ok = cs_store_begin(store, error) && save_study(&writer, study, error);
    for (guint i = 0; ok && i < count; i++)
        ok = (!finished[i].point->result || find_or_save(&writer, &finished[i], ids, error)) &&
             save_point(&writer, finished[i].point, error);
    if (cs_store_end(store, ok, error))
        return TRUE;
    ids->first = 0;
    for (guint i = 0; i < count; i++)
        if (finished[i].point->result)
            finished[i].point->result->summary.id = 0;
    return FALSE;
}
