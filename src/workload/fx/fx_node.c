#include "workload/fx/fx_node.h"

#include <string.h>

#include "workload/fx/fx_groups.h"
#include "workload/fx/fx_text.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

gboolean cs_fx_node_find_inputs(const CsFxScope *scope, const char *text, GArray *inputs, GError **error)
{
    for (gsize length; (length = cs_fx_text_next_variable(&text)) > 0; text += length) {
        g_autofree char *name = g_strndup(text, length);
        int node = GPOINTER_TO_INT(g_hash_table_lookup(scope->values, name)) - 1;
        if (node != CS_NONE)
            cs_ints_add(inputs, node);
        else if (text[length] != '.')
            return cs_fail(error, "\"%s\" is used before any line defines it", name);
    }
    return TRUE;
}

gboolean cs_fx_node_declare(CsFxScope *scope, char *text, const char **name, CsNode *node, GError **error)
{
    char *colon = cs_fx_text_find(text, ":");
    const char *annotation = *colon ? colon + 1 : "";
    *colon = '\0';
    *name = g_strstrip(text);
    *node = cs_node_new(cs_arena_printf(scope->graph->arena, "%s%s", scope->prefix, *name), "input");
    node->where = scope->where;
    if (!**name || (*name)[strspn(*name, WORD)])
        return cs_fail(error, "cannot read this line: expected name: \"type\" = op(arguments)");
    return cs_fx_text_read_type(annotation, scope->graph->arena, node, error);
}

/* `torch.ops.aten.add.Tensor` is `add`, and any other dotted name its last part. */
static const char *short_name(CsArena *arena, const char *callee)
{
    g_auto(GStrv) parts = g_strsplit(callee, ".", -1);
    guint count = g_strv_length(parts);
    const char *name = !count ? "" : parts[g_str_has_prefix(callee, "torch.ops.") && count > 3 ? 3 : count - 1];
    return cs_arena_strdup(arena, strcmp(name, "getitem") ? name : "get");
}

static char *unquote(char *text)
{
    gsize length = strlen(text);
    if (length < 2 || (*text != '\'' && *text != '"') || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

/* Sorts arguments into tensors and the rest. A None before the first of the rest stands for a tensor left out. */
static gboolean read_arguments(CsFxScope *scope, char *text, const char *params, GArray *inputs, CsNode *node,
                               GError **error)
{
    CsArena *arena = scope->graph->arena;
    g_auto(GStrv) keys = g_strsplit(params, " ", -1);
    g_autoptr(GArray) attrs = g_array_new(TRUE, TRUE, sizeof(CsAttr));
    guint position = 0;
    for (char *item; (item = cs_fx_text_next_item(&text));) {
        char *equals = item + strspn(item, WORD " "), *key = NULL;
        if (equals[0] == '=' && equals[1] != '=') {
            *equals = '\0';
            key = g_strchomp(item);
            item = g_strchug(equals + 1);
        }
        guint before = inputs->len;
        if (!cs_fx_node_find_inputs(scope, item, inputs, error))
            return FALSE;
        if (inputs->len > before && !g_strcmp0(key, "out")) {
            int out = g_array_index(inputs, int, before);
            g_array_prepend_val(g_array_remove_index(inputs, before), out);
        }
        if (inputs->len > before || (!key && !position && !strcmp(item, "None")))
            continue;
        g_autofree char *unnamed = key || position < g_strv_length(keys) ? NULL : g_strdup_printf("%u", position);
        CsAttr attr = cs_fx_text_read_attr(key ? key : unnamed ? unnamed : keys[position], unquote(item), arena);
        g_array_append_val(attrs, attr);
        position += !key;
    }
    node->attrs = cs_arena_copy(arena, attrs->data, sizeof(CsAttr) * (attrs->len + 1));
    return TRUE;
}

static void become(CsNode *node, const char *op_name)
{
    CsNode fresh = cs_node_new(node->name, op_name);
    node->op_name = op_name;
    node->op = fresh.op;
    node->in_place = fresh.in_place;
}

static gboolean read_expression(CsFxScope *scope, char *text, GArray *inputs, CsNode *node, GError **error)
{
    char *open = text + strspn(text, WORD ".");
    char *close = *open == '(' || *open == '[' ? cs_fx_text_find(open + 1, ")]") : open;
    if (close > open && !*close)
        return cs_fail(error, "a bracket is never closed; is the line cut short?");
    if (!*open && g_str_has_prefix(text, "self."))
        return TRUE; /* a constant or a parameter of the module */
    if (open == text || close == open || close[1]) {
        /* Python's own operators: arithmetic on sizes, or on tensors in a graph that Dynamo printed. */
        become(node, !cs_type_is_tensor(&node->type) ? "size_of" : !*open ? "alias" : "python_operator");
        return cs_fx_node_find_inputs(scope, text, inputs, error);
    }
    gboolean item = *open == '[';
    *open = *close = '\0';
    become(node, item ? "get" : short_name(scope->graph->arena, text));
    /* The list of an item, or the object of a method, is the first input. */
    g_autofree char *object = g_strndup(text, strcspn(text, "."));
    if ((item || (strchr(text, '.') && g_hash_table_contains(scope->values, object))) &&
        !cs_fx_node_find_inputs(scope, object, inputs, error))
        return FALSE;
    const char *collective = cs_fx_groups_params(node->op_name);
    if (!collective && node->op->kind == CS_OP_COMMUNICATION)
        node->op = cs_ops_unknown();
    if (!read_arguments(scope, open + 1, collective ? collective : node->op->params, inputs, node, error))
        return FALSE;
    return !collective || cs_fx_groups_adopt(scope->groups, node, error);
}

gboolean cs_fx_node_read(CsFxScope *scope, char *text, GError **error)
{
    *cs_fx_text_find(text, ";") = '\0';
    char *equals = cs_fx_text_find(text, "=");
    if (!*equals)
        return cs_fail(error, "cannot read this line: expected name: \"type\" = op(arguments)");
    *equals = '\0';
    char *expression = g_strstrip(equals + 1);
    if (g_str_has_suffix(expression, "None") && *cs_fx_text_find(expression, "(") == '\0')
        return TRUE; /* a clean-up on a line of its own */
    const char *name;
    CsNode node;
    g_autoptr(GArray) inputs = cs_ints_new();
    if (!cs_fx_node_declare(scope, text, &name, &node, error) ||
        !read_expression(scope, expression, inputs, &node, error))
        return FALSE;
    if (!inputs->len && (node.op->kind == CS_OP_VIEW || node.op->kind == CS_OP_WAIT || node.op->form == CS_FORM_GET))
        return cs_fail(error, "\"%s\" needs a tensor as its input", name);
    node.inputs = cs_graph_span(scope->graph, cs_ints_span(inputs).items, (int)inputs->len);
    g_hash_table_insert(scope->values, (gpointer)name, GINT_TO_POINTER(cs_graph_add(scope->graph, &node) + 1));
    return TRUE;
}
