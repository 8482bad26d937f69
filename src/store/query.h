/* Questions to the database: in SQL that only reads, or by name. */
#pragma once

#include "store/connection.h"

/* `query` is one statement, or a name. A named query is about RUN (see store.h), or every run if that is NULL. */
CsTable *cs_query_run(CsStore *store, const char *query, const char *run, GError **error);

/* A line for each run, for people. */
CsTable *cs_query_runs(CsStore *store, GError **error);

/* The names, and what each asks. */
CsTable *cs_query_list(void);
