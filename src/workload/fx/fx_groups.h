/* The collectives of a printed graph, and where their groups sit. A dump names a group, and at most gives its size;
 * `groups.NAME.size` and `groups.NAME.stride` say the rest, and what they leave out is inferred where it can be. */
#pragma once

#include "workload/workload.h"

typedef struct {
    const char *name;
    int size, stride; /* 0 until known */
} CsFxGroup;

/* The names of a functional collective's arguments, or NULL if `op_name` is not one. */
const char *cs_fx_groups_params(const char *op_name);

/* Makes such a node a communication node, and notes its group in an array of CsFxGroup. */
gboolean cs_fx_groups_adopt(GArray *groups, CsNode *node, GError **error);

/* Reads the `groups` settings. */
void cs_fx_groups_read(GArray *groups, CsFields *root);

/* Settles the groups, and gives them and its world size to the graph. */
gboolean cs_fx_groups_place(GArray *groups, CsGraph *graph, const CsLoadContext *context, GError **error);
