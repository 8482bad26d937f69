#include "graph/storage.h"

#include <string.h>

int cs_storage_source(const CsGraph *graph, const CsNode *node)
{
    if (!node->inputs.length)
        return CS_NONE;
    if (node->op->form == CS_FORM_GET) {
        const CsNode *list = cs_graph_input(graph, node, 0);
        gint64 index = cs_node_int(node, "index", 0);
        if (list->op->kind == CS_OP_VIEW)
            return node->inputs.items[0];
        return index >= 0 && index < cs_node_mutated(list).length ? list->inputs.items[index] : CS_NONE;
    }
    gboolean aliases =
        node->op->kind == CS_OP_VIEW || node->op->kind == CS_OP_WAIT || (node->in_place && !cs_op_takes_list(node->op));
    return aliases ? node->inputs.items[0] : CS_NONE;
}

int *cs_storage_roots(const CsGraph *graph)
{
    int *roots = g_new0(int, cs_graph_length(graph) + 1);
    for (int i = 0; i < cs_graph_length(graph); i++) {
        int source = cs_storage_source(graph, cs_graph_node(graph, i));
        roots[i] = source == CS_NONE ? i : roots[source];
    }
    return roots;
}

CsLayout *cs_storage_layouts(const CsGraph *graph)
{
    CsLayout *layouts = g_new0(CsLayout, cs_graph_length(graph) + 1);
    for (int i = 0; i < cs_graph_length(graph); i++) {
        const CsNode *node = cs_graph_node(graph, i);
        int source = cs_storage_source(graph, node);
        CsLayout *layout = &layouts[i];
        *layout = source == CS_NONE ? cs_layout_contiguous(node->type.shape) : layouts[source];
        /* Sharding leaves a view's arguments global, so a view that they do not explain is simply not known. */
        if ((source != CS_NONE && node->op->kind == CS_OP_VIEW &&
             !cs_layout_view(layout, node->op->form, node, NULL)) ||
            !cs_shape_equal(&layout->shape, &node->type.shape)) {
            *layout = cs_layout_contiguous(node->type.shape);
            layout->known = FALSE;
            if (node->op->form == CS_FORM_EXPAND || (source != CS_NONE && cs_layout_repeats(&layouts[source])))
                memset(layout->strides, 0, sizeof layout->strides);
        }
        if (node->strides)
            memcpy(layout->strides, node->strides, sizeof(gint64) * (gsize)node->type.shape.rank);
    }
    return layouts;
}

CsSpan cs_storage_accessed(const CsNode *node)
{
    gboolean shape_only = node->op->form == CS_FORM_LIKE && !node->in_place;
    return node->op->kind <= CS_OP_VIEW || shape_only ? (CsSpan){0} : node->inputs;
}

int *cs_storage_written(const CsGraph *graph, const int *roots)
{
    int *written = cs_ints_filled(cs_graph_length(graph), FALSE);
    for (int i = 0; i < cs_graph_length(graph); i++)
        CS_EACH (input, cs_node_mutated(cs_graph_node(graph, i)))
            written[roots[input]] = TRUE;
    return written;
}
