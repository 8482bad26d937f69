/* What is in a graph, and what the passes did to it. */
#pragma once

#include "graph/passes.h"
#include "report/render.h"

/* `graph` is rank 0's. `with_ops` lists its nodes too; in CSV they take the place of the collectives. */
gboolean cs_report_graph(GString *out, const CsGraph *graph, const CsPassContext *context, CsFormat format,
                         gboolean with_ops, GError **error);
