/* Stored runs, with all that can be rebuilt from their inputs. Rebuilding costs as much as the run did. */
#pragma once

#include "study/scenario.h"

typedef struct {
    CsStore *store;
    GPtrArray *results; /* CsResult */
    GPtrArray *labels;  /* for each, a few words that tell it from the others */
    GPtrArray *warnings;
} CsRecall;

/* `runs` lists RUNs (see store.h); none means `last`. More than `most` runs are an error. `store` must outlive it. */
CsRecall *cs_recall_new(CsStore *store, const char *const *runs, guint most, GPtrArray *warnings, GError **error);
void cs_recall_free(CsRecall *recall);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsRecall, cs_recall_free)

static inline CsResult *cs_recall_result(const CsRecall *recall, guint index)
{
    return g_ptr_array_index(recall->results, index);
}

/* An array of CsStoreInput, whose text belongs to the result. */
GArray *cs_recall_inputs(const CsRecall *recall, guint index, GError **error);

/* A run simulated again. */
typedef struct {
    CsScenario *scenario;
    CsSchedule *schedule;
    CsRun *run;
} CsReplay;

/* Warns if the run no longer takes the time that was stored. */
gboolean cs_recall_replay(const CsRecall *recall, guint index, CsReplay *replay, GError **error);
void cs_replay_clear(CsReplay *replay);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsReplay, cs_replay_clear)

/* The classes that some ranks were folded into, in order. Both are ascending arrays of int; NULL ranks are all. */
GArray *cs_recall_classes(const CsRecall *recall, const CsReplay *replay, const GArray *ranks, GError **error);

/* Gives a result the timeline of `ranks`, or with NULL of all, from the database if it is there. If it has to be
 * rebuilt, then only for the classes that `picks` takes. */
gboolean cs_recall_timeline(const CsRecall *recall, guint index, const GArray *ranks,
                            gboolean (*picks)(int index, int count), GError **error);

/* Puts before the runs the profile that the first was made from, with its timeline. It has no id and no inputs. */
gboolean cs_recall_add_recording(CsRecall *recall, const GArray *ranks, GError **error);

/* New results for all the runs, which differ in their schedules alone. `scenario` receives what made them. */
GPtrArray *cs_recall_repeat(const CsRecall *recall, CsScenario **scenario, GError **error);
