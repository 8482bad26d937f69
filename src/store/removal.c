#include "store/removal.h"

#include "store/store.h"

static gboolean remove_study(CsStore *store, gint64 study, GError **error)
{
    return cs_store_run(store,
                        "DELETE FROM runs WHERE id IN (SELECT run_id FROM points WHERE study_id = ?1) "
                        "AND NOT EXISTS (SELECT 1 FROM points WHERE run_id = runs.id AND study_id != ?1)",
                        CS_SQL(CS_SQL_INT(study)), NULL, error) &&
           cs_store_run(store, "DELETE FROM studies WHERE id = ?", CS_SQL(CS_SQL_INT(study)), NULL, error);
}

static gboolean remove_old(CsStore *store, const char *before, GError **error)
{
    const CsCell *values = CS_SQL(CS_SQL_TEXT(before));
    return cs_store_run(store, "DELETE FROM studies WHERE updated < ?", values, NULL, error) &&
           cs_store_run(
               store, "DELETE FROM runs WHERE created < ? AND NOT EXISTS (SELECT 1 FROM points WHERE run_id = runs.id)",
               values, NULL, error);
}

static gboolean remove_all(CsStore *store, const GArray *choices, const char *before, gint64 *deleted, GError **error)
{
    gint64 had, has;
    gboolean ok = cs_store_run(store, "SELECT count(*) FROM runs", NULL, &had, error);
    for (guint i = 0; ok && i < choices->len; i++) {
        CsStoreChoice choice = g_array_index(choices, CsStoreChoice, i);
        ok = choice.study
                 ? remove_study(store, choice.study, error)
                 : cs_store_run(store, "DELETE FROM runs WHERE id = ?", CS_SQL(CS_SQL_INT(choice.run)), NULL, error);
    }
    ok = ok && (!before || remove_old(store, before, error)) &&
         cs_schema_exec(store->db,
                        "DELETE FROM studies WHERE id NOT IN (SELECT study_id FROM points);"
                        "DELETE FROM texts WHERE sha256 NOT IN (SELECT sha256 FROM run_texts)",
                        error) &&
         cs_store_run(store, "SELECT count(*) FROM runs", NULL, &has, error);
    *deleted = ok ? had - has : 0;
    return ok;
}

gboolean cs_removal_apply(CsStore *store, const char *const *runs, const char *before, gint64 *deleted, GError **error)
{
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(CsStoreChoice));
    for (; *runs; runs++) {
        CsStoreChoice choice;
        if (!cs_store_choose(store, *runs, &choice, error))
            return FALSE;
        g_array_append_val(choices, choice);
    }
    return cs_store_end(store, cs_store_begin(store, error) && remove_all(store, choices, before, deleted, error),
                        error);
}

gboolean cs_removal_compact(CsStore *store, GError **error)
{
    return cs_schema_exec(store->db, "VACUUM", error) || cs_store_blame(store, error);
}
