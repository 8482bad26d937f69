/* Calibrations in the database, each with its measurements. Every error names the file. */
#pragma once

#include "calibrate/outcome.h"
#include "store/connection.h"

/* Gives the outcome its id. */
gboolean cs_fits_save(const char *path, CsOutcome *outcome, GError **error);

/* The summary and the rows of a fit; id 0 is the latest. */
CsOutcome *cs_fits_load(const char *path, gint64 id, GError **error);
