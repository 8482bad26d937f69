/* Results in SQLite. A save is one transaction, with a rollback journal, which also works on network file systems.
 * Every error names the file. */
#pragma once

#include "base/table.h"
#include "engine/result.h"

typedef struct CsStore CsStore;

typedef struct {
    const char *kind; /* "topology", "workload" or "option" */
    const char *name, *text;
} CsStoreInput;

/* Checks that a save has a chance, and neither creates nor changes the file. */
gboolean cs_store_check(const char *path, GError **error);

/* Creates the file if need be, and gives each CsResult its id. The results form one batch. */
gboolean cs_store_save(const char *path, GPtrArray *results, const GArray *inputs, GError **error);

/* For reading. A file that does not exist reads as one with no runs. */
CsStore *cs_store_open(const char *path, GError **error);
void cs_store_close(CsStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsStore, cs_store_close)

/* Appends the CsResults that RUN stands for: an id is one run; `last`, or a name, is the latest batch that it fits. */
gboolean cs_store_load(CsStore *store, const char *run, gboolean with_timeline, GPtrArray *results, GError **error);

/* An array of CsStoreInput, whose text is in `arena`. */
GArray *cs_store_load_inputs(CsStore *store, gint64 run, CsArena *arena, GError **error);

/* Runs one statement that only reads. */
CsTable *cs_store_query(CsStore *store, const char *sql, GError **error);

/* Every run's summary, as CsResults without their parts. */
GPtrArray *cs_store_list(CsStore *store, GError **error);

/* Whether a text can name a run: not `last`, and not a number. */
gboolean cs_store_check_name(const char *name, GError **error);
