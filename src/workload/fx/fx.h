/* The front end for graphs as PyTorch prints them: print_readable, fx_graph_readable.py, and TORCH_LOGS output.
 * A backward graph takes the values that its forward graph returns, by name. */
#pragma once

#include "workload/workload.h"

gboolean cs_fx_recognises(const char *text);
gboolean cs_fx_read(CsWorkload *workload, const GPtrArray *sources, const CsLoadContext *context, GError **error);
