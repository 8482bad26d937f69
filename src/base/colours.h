/* Colour refinement: splits the nodes of a labelled graph until nodes of one colour see the same colours around them.
 * A round costs a pass over the edges. */
#pragma once

#include <glib.h>

typedef struct {
    int a, b;
    int label;
} CsColourEdge;

/* Numbers the distinct colours by their first node, and returns how many there are. */
int cs_colours_number(guint64 *colours, int nodes, int *classes);

/* Refines `colours`, which are hashes, and numbers the classes by their first node. With `refine` off, or if the
 * colours have not settled after some hundred rounds, every node gets a class of its own. */
int *cs_colours_refine(guint64 *colours, int nodes, const GArray *edges, gboolean refine);
