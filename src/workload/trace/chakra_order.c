#include "workload/trace/chakra_order.h"

#include "base/heap.h"

enum { LISTED_NODES = 12 };

static CsChakraNode *node_at(const CsChakraGraph *graph, int index)
{
    return &g_array_index(graph->nodes, CsChakraNode, index);
}

static gboolean resolve(CsChakraGraph *graph, const GArray *dependencies, GPtrArray *warnings, GError **error)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int i = 0; i < (int)graph->nodes->len; i++)
        if (!g_hash_table_insert(by_id, &node_at(graph, i)->id, node_at(graph, i)))
            return cs_fail(error, "two nodes have the id %" G_GUINT64_FORMAT, node_at(graph, i)->id);
    int dropped = 0;
    for (guint i = 0; i < dependencies->len; i++) {
        const CsChakraDependency *dependency = &g_array_index(dependencies, CsChakraDependency, i);
        const CsChakraNode *on = g_hash_table_lookup(by_id, &dependency->on), *node = node_at(graph, dependency->node);
        if (dependency->control && graph->converted)
            continue;
        if (on)
            cs_pairs_add(graph->edges, (int)(on - node_at(graph, 0)), dependency->node);
        else if (dependency->control || graph->cut)
            dropped++;
        else
            return cs_fail(error,
                           "node %" G_GUINT64_FORMAT " \"%s\" depends on node %" G_GUINT64_FORMAT
                           ", which is not in the file",
                           node->id, node->name, dependency->on);
    }
    if (dropped)
        cs_warn(warnings, "%s: %d %sdependencies are on nodes that are not in the file, and are ignored", graph->file,
                dropped, graph->cut ? "" : "control ");
    return TRUE;
}

/* Every node that is still blocked has a predecessor that is, so a walk back along those comes round. */
static gboolean fail_with_cycle(const CsChakraGraph *graph, const int *blockers, GError **error)
{
    int count = (int)graph->nodes->len, node = 0;
    g_autofree int *back = cs_ints_filled(count, CS_NONE);
    for (guint i = 0; i < graph->edges->len; i++) {
        CsPair edge = g_array_index(graph->edges, CsPair, i);
        if (blockers[edge.from])
            back[node = edge.to] = edge.from;
    }
    for (int step = 0; step < count; step++)
        node = back[node];
    g_autoptr(GString) cycle = g_string_new(NULL);
    for (int at = node, listed = 0; listed <= LISTED_NODES; at = back[at], listed++) {
        g_string_append_printf(cycle, "%snode %" G_GUINT64_FORMAT " \"%s\"", listed ? " needs " : "",
                               node_at(graph, at)->id, node_at(graph, at)->name);
        if (listed && at == node)
            return cs_fail(error, "a cycle of dependencies: %s", cycle->str);
    }
    return cs_fail(error, "a cycle of dependencies: %s needs ...", cycle->str);
}

gboolean cs_chakra_order(CsChakraGraph *graph, const GArray *dependencies, GPtrArray *warnings, GError **error)
{
    if (!resolve(graph, dependencies, warnings, error))
        return FALSE;
    int count = (int)graph->nodes->len;
    g_auto(CsLists) after = cs_lists_forward(count, graph->edges);
    g_auto(CsHeap) ready = {0};
    g_autofree int *blockers = cs_ints_filled(count, 0), *place = cs_ints_filled(count, CS_NONE);
    g_autoptr(GArray) sorted = g_array_sized_new(FALSE, FALSE, sizeof(CsChakraNode), (guint)count);
    for (guint i = 0; i < graph->edges->len; i++)
        blockers[g_array_index(graph->edges, CsPair, i).to]++;
    for (int node = 0; node < count; node++)
        if (!blockers[node])
            cs_heap_push(&ready, 0, node);
    while (ready.length) {
        int node = cs_heap_pop(&ready).index;
        place[node] = (int)sorted->len;
        g_array_append_vals(sorted, node_at(graph, node), 1);
        CS_EACH (next, cs_lists_get(&after, node))
            if (--blockers[next] == 0)
                cs_heap_push(&ready, 0, next);
    }
    if ((int)sorted->len < count)
        return fail_with_cycle(graph, blockers, error);
    for (guint i = 0; i < graph->edges->len; i++) {
        CsPair *edge = &g_array_index(graph->edges, CsPair, i);
        *edge = (CsPair){place[edge->from], place[edge->to]};
    }
    g_array_unref(graph->nodes);
    graph->nodes = g_steal_pointer(&sorted);
    return TRUE;
}
