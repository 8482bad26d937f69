/* Deletes runs and studies, in one transaction. A study takes with it the runs that no other study holds. */
#pragma once

#include "store/connection.h"

/* `runs` lists RUNs (see store.h). `before`, if given, adds the studies last worked on before that time, written as
 * the database writes times. `deleted` counts runs. */
gboolean cs_removal_apply(CsStore *store, const char *const *runs, const char *before, gint64 *deleted, GError **error);

/* Gives the space that is free inside the file back to the disk. */
gboolean cs_removal_compact(CsStore *store, GError **error);
