/* The overlap timeline: a lane for each stream, runs one above the other on one time axis. Tasks too thin to see are
 * merged pixel by pixel, so the picture's size does not grow with their number. */
#pragma once

#include "engine/result.h"

/* `results` holds CsResult, with their timelines. */
gboolean cs_plot_timeline(const GPtrArray *results, const char *path, GError **error);
