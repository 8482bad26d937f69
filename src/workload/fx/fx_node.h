/* Reads one statement of a printed graph. */
#pragma once

#include "graph/graph.h"

typedef struct {
    CsGraph *graph;
    GHashTable *values; /* name to node index + 1 */
    GArray *groups;     /* CsFxGroup */
    const char *prefix; /* of the nodes' names */
    const char *where;
} CsFxScope;

/* Reads `name: "type"` as a graph input, without adding it. `name` is set to the name as written. */
gboolean cs_fx_node_declare(CsFxScope *scope, char *text, const char **name, CsNode *node, GError **error);

/* Reads `name: "type" = expression; clean-up`, and adds its node. The text is cut up in place. */
gboolean cs_fx_node_read(CsFxScope *scope, char *text, GError **error);

/* Appends the node of each variable in an expression. */
gboolean cs_fx_node_find_inputs(const CsFxScope *scope, const char *text, GArray *inputs, GError **error);
