/* Random workloads for property tests. */
#pragma once

#include <glib.h>

/* Compute and collectives of many sizes on a mesh of 4 x 8 ranks. With `varied`, some ranks also have ops of their own,
 * and sends and receives. It never deadlocks in program order. */
const char *random_graph(GRand *random, int ops, gboolean varied);
