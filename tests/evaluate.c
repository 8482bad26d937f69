#include "evaluate.h"

#include "support.h"

enum { MOST_CELLS = 64, MODULUS = 1000003 };

/* A tensor is the addresses of its elements. */
typedef struct {
    int count;
    gint64 *cells[MOST_CELLS];
    gint64 own[MOST_CELLS];
} Value;

static gboolean is(const CsNode *node, const char *name)
{
    return strcmp(node->op_name, name) == 0 || strcmp(node->op_name, format("%s_", name)) == 0;
}

/* The elements of a matrix that a node's slice or diagonal picks. Returns how many. */
static int pick(const CsNode *node, const CsShape *shape, int *picked)
{
    int count = 0, columns = (int)shape->dims[1];
    for (int i = 0; i < cs_shape_elements(shape); i++) {
        int along = cs_node_int(node, "dim", 0) ? i % columns : i / columns;
        if (g_str_has_prefix(node->op_name, "diagonal")
                ? i % columns == i / columns
                : along >= cs_node_int(node, "start", 0) && along < cs_node_int(node, "end", 0))
            picked[count++] = i;
    }
    return count;
}

static void compute(const CsGraph *graph, const CsNode *node, const Value *values, gint64 *out)
{
    const Value *a = &values[node->inputs.items[0]], *b = &values[node->inputs.items[node->inputs.length - 1]];
    for (int i = 0; i < a->count; i++)
        out[i] = is(node, "add")          ? *a->cells[i] + 3 * *b->cells[i]
                 : is(node, "sin")        ? 7 * *a->cells[i] + 1
                 : is(node, "all_reduce") ? 8 * *a->cells[i]
                 : is(node, "copy")       ? *b->cells[i]
                                          : *a->cells[i];
    if (node->op->form != CS_FORM_SCATTER)
        return;
    int picked[MOST_CELLS], count = pick(node, &cs_graph_input(graph, node, 0)->type.shape, picked);
    for (int i = 0; i < count; i++)
        out[picked[i]] = *b->cells[i];
}

static void run(const CsGraph *graph, int index, Value *values)
{
    const CsNode *node = cs_graph_node(graph, index);
    Value *value = &values[index], *first = &values[node->inputs.length ? node->inputs.items[0] : index];
    gboolean aliases = node->op->kind == CS_OP_VIEW || node->op->kind == CS_OP_WAIT;
    gint64 out[MOST_CELLS] = {0};
    int picked[MOST_CELLS] = {0}, columns = (int)node->type.shape.dims[1];
    value->count = (int)cs_shape_elements(&node->type.shape);
    for (int i = 0; i < value->count; i++) {
        picked[i] = is(node, "transpose") ? i % columns * (value->count / columns) + i / columns : i;
        out[i] = g_str_hash(node->name) % 1000 * 64 + i;
    }
    if (is(node, "slice") || is(node, "diagonal"))
        pick(node, &cs_graph_input(graph, node, 0)->type.shape, picked);
    if (!aliases && node->inputs.length)
        compute(graph, node, values, out);
    for (int i = 0; i < value->count; i++) {
        value->cells[i] = aliases || node->in_place ? first->cells[picked[i]] : &value->own[i];
        if (!aliases)
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an input is as large as what is written to it
            *value->cells[i] = out[i] % MODULUS;
    }
}

const char *evaluate(const CsGraph *graph)
{
    g_autofree Value *values = g_new0(Value, cs_graph_length(graph));
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < cs_graph_length(graph); i++)
        run(graph, i, values);
    for (int i = 0; i < cs_graph_length(graph); i++) {
        const CsNode *node = cs_graph_node(graph, i);
        for (int j = 0;
             j < values[i].count && (node->op->form == CS_FORM_INPUT || g_str_has_prefix(node->name, "seen")); j++)
            g_string_append_printf(text, "%d ", (int)*values[i].cells[j]);
    }
    return format("%s", text->str);
}
