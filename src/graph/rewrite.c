#include "graph/rewrite.h"

CsRewrite cs_rewrite_begin(CsGraph *graph)
{
    GArray *nodes = graph->nodes;
    graph->nodes = g_array_sized_new(FALSE, FALSE, sizeof(CsNode), nodes->len);
    CsRewrite rewrite = {graph, cs_graph_copy(graph), cs_ints_filled((int)nodes->len, CS_NONE)};
    g_array_unref(rewrite.old->nodes);
    rewrite.old->nodes = nodes;
    return rewrite;
}

void cs_rewrite_end(CsRewrite *rewrite)
{
    for (int i = 0; i < cs_graph_length(rewrite->old); i++)
        if (cs_graph_node(rewrite->old, i)->output && rewrite->now[i] != CS_NONE)
            cs_graph_node(rewrite->graph, rewrite->now[i])->output = TRUE;
    cs_graph_free(rewrite->old);
    g_free(rewrite->now);
}

CsNode cs_rewrite_take(CsRewrite *rewrite, int old)
{
    CsNode node = *cs_graph_node(rewrite->old, old);
    node.inputs = cs_graph_renumber(rewrite->graph, node.inputs, rewrite->now);
    node.after = cs_graph_renumber(rewrite->graph, node.after, rewrite->now);
    node.output = FALSE;
    return node;
}

int cs_rewrite_put(CsRewrite *rewrite, int old, const CsNode *node)
{
    return rewrite->now[old] = cs_graph_add(rewrite->graph, node);
}

int cs_rewrite_keep(CsRewrite *rewrite, int old)
{
    CsNode node = cs_rewrite_take(rewrite, old);
    return cs_rewrite_put(rewrite, old, &node);
}

static gboolean has_effect(const CsGraph *graph, const CsNode *node)
{
    if (node->op->form == CS_FORM_GET && cs_graph_input(graph, node, 0)->op->kind >= CS_OP_OPAQUE)
        return TRUE; /* it holds memory */
    return node->output || node->in_place || cs_node_is_timed(node) || node->op->kind >= CS_OP_OPAQUE ||
           node->op->form == CS_FORM_INPUT || node->op->form == CS_FORM_FOUND_INF;
}

void cs_rewrite_drop_dead(CsGraph *graph)
{
    int count = cs_graph_length(graph);
    g_autofree gboolean *live = g_new0(gboolean, count + 1);
    for (int i = count - 1; i >= 0; i--) {
        const CsNode *node = cs_graph_node(graph, i);
        live[i] = live[i] || has_effect(graph, node);
        CS_EACH (input, node->inputs)
            live[input] = live[input] || live[i];
        CS_EACH (input, node->after)
            live[input] = live[input] || live[i];
    }
    g_auto(CsRewrite) rewrite = cs_rewrite_begin(graph);
    for (int i = 0; i < count; i++)
        if (live[i])
            cs_rewrite_keep(&rewrite, i);
}
