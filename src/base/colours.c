#include "base/colours.h"

#include <string.h>

#include "base/arith.h"

enum { MOST_ROUNDS = 256 };

int cs_colours_number(guint64 *colours, int nodes, int *classes)
{
    g_autoptr(GHashTable) first = g_hash_table_new(g_int64_hash, g_int64_equal);
    int count = 0;
    for (int node = 0; node < nodes; node++) {
        const guint64 *same = node && colours[node] == colours[node - 1] ? &colours[node - 1]
                                                                         : g_hash_table_lookup(first, &colours[node]);
        classes[node] = same ? classes[same - colours] : count++;
        if (!same)
            g_hash_table_add(first, &colours[node]);
    }
    return count;
}

int *cs_colours_refine(guint64 *colours, int nodes, const GArray *edges, gboolean refine)
{
    int *classes = g_new(int, nodes + 1);
    g_autofree guint64 *around = g_new(guint64, nodes + 1);
    for (int round = 0, previous = 0; refine && round < MOST_ROUNDS; round++) {
        int count = cs_colours_number(colours, nodes, classes);
        if (count == previous || count == nodes)
            return classes;
        previous = count;
        memset(around, 0, sizeof *around * (gsize)nodes);
        for (guint i = 0; i < edges->len; i++) {
            const CsColourEdge *edge = &g_array_index(edges, CsColourEdge, i);
            around[edge->a] += cs_hash_mix(colours[edge->b], (guint64)edge->label);
            around[edge->b] += cs_hash_mix(colours[edge->a], (guint64)edge->label);
        }
        for (int node = 0; node < nodes; node++)
            colours[node] = cs_hash_mix(colours[node], around[node]);
    }
    for (int node = 0; node < nodes; node++)
        classes[node] = node;
    return classes;
}
