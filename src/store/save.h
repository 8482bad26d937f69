/* Writes runs, and the points of studies. Every error names the file. */
#pragma once

#include "store/connection.h"
#include "store/inputs.h"
#include "store/points.h"

/* A longer timeline is not stored, but rebuilt when it is wanted. */
#define CS_MOST_STORED_TASKS 100000

/* Stores CsResults as a study of their own, all or none, and gives each its id. Creates the file if need be. */
gboolean cs_store_save(const char *path, GPtrArray *results, const GArray *inputs, GError **error);

typedef struct {
    CsPoint *point;
    /* If it has a result: */
    char *fingerprint;
    GArray *inputs;
    gint64 index; /* in the block of ids */
} CsFinishedPoint;

/* Ids that are set aside when the first is needed, so that runs are numbered in order, whichever finishes first. */
typedef struct {
    gint64 count, first;
} CsIdBlock;

/* Stores points in one transaction, and gives each result its id. A point whose fingerprint is there takes that run. */
gboolean cs_store_save_points(CsStore *store, const CsStudy *study, const CsFinishedPoint *finished, guint count,
                              CsIdBlock *ids, GError **error);

/* Whether a text can name a run: not `last`, and not a number. */
gboolean cs_store_check_name(const char *name, GError **error);
