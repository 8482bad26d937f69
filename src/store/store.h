/* Reads runs and studies. RUN is an id, which stands for that run, or `last` or a name, which stand for the runs of
 * the latest study that they fit. Every error names the file. */
#pragma once

#include "store/save.h"

/* One of the two is 0. */
typedef struct {
    gint64 run, study;
} CsStoreChoice;

gboolean cs_store_choose(CsStore *store, const char *run, CsStoreChoice *choice, GError **error);

/* A condition in SQL on a run's `id`. */
char *cs_store_choice_sql(CsStoreChoice choice);

/* Appends the CsResults that RUN stands for, of which there is at least one. Not every run has its timeline stored. */
gboolean cs_store_load(CsStore *store, const char *run, gboolean with_timeline, GPtrArray *results, GError **error);

/* Without its timeline, which the second call adds if it is stored. */
CsResult *cs_store_load_run(CsStore *store, gint64 id, GError **error);
gboolean cs_store_load_timeline(CsStore *store, CsResult *result, GError **error);

/* The study that RUN stands for, without timelines. For an id, it is the latest that holds the run. */
CsStudy *cs_store_load_study(CsStore *store, const char *run, GError **error);

/* What sets a run apart in a study, or if that does not hold it, in the first that does. */
GStrv cs_store_load_assignments(CsStore *store, gint64 run, gint64 study, GError **error);

/* An array of CsStoreInput, whose text is in `arena`. */
GArray *cs_store_load_inputs(CsStore *store, gint64 run, CsArena *arena, GError **error);

/* Every run's summary, as CsResults without their parts. */
GPtrArray *cs_store_list(CsStore *store, GError **error);

/* From each fingerprint to the id of the latest run that has it, as a gint64. */
GHashTable *cs_store_list_fingerprints(CsStore *store, GError **error);
