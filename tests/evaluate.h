/* Runs a graph of small matrices on numbers, with real aliasing, to show that a pass keeps its values. */
#pragma once

#include "graph/graph.h"

/* The final contents of the inputs and of each node named seen*, as text. It knows the ops that the reinplacing test
 * draws. */
const char *evaluate(const CsGraph *graph);
