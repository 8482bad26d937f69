/* Copies into one database what another has and it lacks, in one transaction. Merging again adds nothing. */
#pragma once

#include "store/connection.h"

typedef struct {
    const char *file;
    gint64 added, present; /* runs */
    gint64 points, fits;   /* that were added */
} CsMergeRow;

extern const CsRecordType cs_merge_type;

/* An error unless `path` is a database that can be merged. */
gboolean cs_merge_check(const char *path, GError **error);

/* `store` is open for writing. The other file is only read. */
gboolean cs_merge_file(CsStore *store, const char *path, CsMergeRow *counts, GError **error);
