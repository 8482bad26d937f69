/* Topologies in a few lines. */
#pragma once

#include "cluster/topology.h"
#include "report/render.h"

/* `topologies` holds CsTopology. A row for each. */
void cs_report_topology_list(GString *out, const GPtrArray *topologies, CsFormat format);
void cs_report_topology(GString *out, const CsTopology *topology, CsFormat format);
