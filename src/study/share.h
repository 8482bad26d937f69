/* Which points of a study are this process's, when a launcher starts several. The processes never talk: each reads its
 * place from the environment, and writes a database of its own. */
#pragma once

#include <glib.h>

typedef struct {
    int index, count; /* from 0; a count of 1 is the whole study */
    int neighbours;   /* the processes on this host, itself included, as far as the launcher says */
} CsShare;

/* From `given`, as in "3/8", or if that is NULL from the variables that mpirun, srun and Slurm's job arrays set. */
gboolean cs_share_find(const char *given, GStrv environment, CsShare *share, GError **error);

gboolean cs_share_holds(CsShare share, gint64 position);

/* The share's own database: results.db becomes results.3-of-8.db. */
char *cs_share_database(CsShare share, const char *database);

/* How many threads keep this process's CPUs busy. */
int cs_share_threads(CsShare share);
