/* Reads one tensor or op of a graph file. */
#pragma once

#include "graph/graph.h"
#include "workload/yaml/op_list.h"

/* Adds the entry's node, after those of all that it refers to, and notes it in the list. */
gboolean cs_op_yaml_read(CsGraph *graph, CsOpList *list, int entry, GError **error);
