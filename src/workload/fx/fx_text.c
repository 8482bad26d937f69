#include "workload/fx/fx_text.h"

#include <string.h>

#include "base/arith.h"
#include "base/text.h"

static const char *skip_string(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

char *cs_fx_text_find(char *text, const char *stops)
{
    char *at = text;
    for (int depth = 0; *at && (depth > 0 || !strchr(stops, *at));) {
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        at = *at == '"' || *at == '\'' ? (char *)skip_string(at) : at + 1;
    }
    return at;
}

char *cs_fx_text_next_item(char **cursor)
{
    char *item = *cursor + strspn(*cursor, " \t"), *end = cs_fx_text_find(item, ",");
    if (!*item)
        return NULL;
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return g_strchomp(item);
}

static void strip_colours(char *line)
{
    char *out = line;
    for (const char *in = line; *in; in++) {
        if (in[0] == '\x1b' && in[1] == '[' && in[2 + strspn(in + 2, "0123456789;")] == 'm')
            in += 2 + strspn(in + 2, "0123456789;");
        else
            *out++ = *in;
    }
    *out = '\0';
}

/* Returns the text after a TORCH_LOGS prefix, and puts what tells its writer apart, the rank and the tag, in `origin`.
 */
static char *strip_prefix(char *line, GString *origin)
{
    char *tag = strstr(line, "[__"), *end = tag ? strchr(tag, ']') : NULL, *rank = strstr(line, "[rank");
    g_string_truncate(origin, 0);
    if (!end)
        return line;
    if (rank && rank < tag)
        g_string_append_len(origin, rank, (gssize)strcspn(rank, "]") + 1);
    g_string_append_len(origin, tag, end + 1 - tag);
    return end + 1;
}

static void function_clear(gpointer function)
{
    g_array_unref(((CsFxFunction *)function)->lines);
}

gboolean cs_fx_text_split(char *text, const char *file, GArray *functions, GPtrArray *warnings, GError **error)
{
    g_autoptr(GString) origin = g_string_new(NULL);
    g_autofree char *chosen = NULL;
    GArray *open = NULL;
    gsize outermost = G_MAXSIZE;
    int number = 0;
    g_array_set_clear_func(functions, function_clear);
    for (char *raw; (raw = cs_text_next_line(&text));) {
        strip_colours(raw);
        char *body = strip_prefix(raw, origin);
        gsize indent = strspn(body, " \t");
        CsFxLine line = {++number, body + indent};
        gboolean header = g_str_has_prefix(line.text, "def forward(");
        if (header && !chosen)
            chosen = g_strdup(origin->str);
        if (g_strcmp0(chosen, origin->str) != 0) {
            if (header)
                cs_warn(warnings, "%s: only the graphs of %s are read", file,
                        *chosen ? chosen : "the unprefixed lines");
            continue;
        }
        if (header && open)
            break;
        if (header && indent <= outermost) {
            outermost = indent;
            CsFxFunction function = {file, open = g_array_new(FALSE, FALSE, sizeof(CsFxLine))};
            g_array_append_val(functions, function);
        }
        *cs_fx_text_find(line.text, "#") = '\0';
        if (open && *g_strchomp(line.text))
            g_array_append_val(open, line);
        if (g_str_has_prefix(line.text, "return ") || !strcmp(line.text, "return"))
            open = NULL;
    }
    if (!chosen)
        return cs_fail(error, "%s: no line starts a graph with \"def forward(\"", file);
    return !open || cs_fail(error, "%s:%d: the graph that starts on line %d has no return; is the file cut short?",
                            file, number, g_array_index(open, CsFxLine, 0).number);
}

/* Reads `[1, 2]`. Returns the text after it, or NULL if it is not a list of at most CS_MOST_DIMS numbers. */
static const char *read_dims(const char *at, gint64 *dims, int *count)
{
    *count = 0;
    for (at++; *(at += strspn(at, ", ")) != ']'; ++*count) {
        char *end;
        if (*count == CS_MOST_DIMS || !g_ascii_isdigit(*at))
            return NULL;
        guint64 value = g_ascii_strtoull(at, &end, 10);
        dims[*count] = (gint64)MIN(value, (guint64)CS_TOO_LARGE);
        at = end;
    }
    return at + 1;
}

gboolean cs_fx_text_read_type(const char *text, CsArena *arena, CsNode *node, GError **error)
{
    text += strspn(text, " \t\"'");
    const char *bracket = text + strcspn(text, "[(");
    if (*bracket != '[' || !g_ascii_islower(*text))
        return TRUE;
    g_autofree char *dtype = g_strndup(text, bracket - text);
    if (!cs_dtype_parse(dtype, &node->type.dtype, error))
        return FALSE;
    const char *rest = read_dims(bracket, node->type.shape.dims, &node->type.shape.rank);
    if (!rest)
        return cs_fail(error,
                       "the shape of \"%s\" is not a list of at most %d numbers; trace with static shapes "
                       "(torch.compile(dynamic=False))",
                       node->name, CS_MOST_DIMS);
    gint64 strides[CS_MOST_DIMS];
    int count;
    if (*rest == '[' && read_dims(rest, strides, &count) && count == node->type.shape.rank)
        node->strides = cs_arena_copy(arena, strides, sizeof(gint64) * (gsize)count);
    return cs_type_bytes(&node->type) < CS_TOO_LARGE / 1024 || cs_fail(error, "\"%s\" is too large", node->name);
}

CsAttr cs_fx_text_read_attr(const char *key, const char *text, CsArena *arena)
{
    gint64 *values = cs_arena_array(arena, gint64, strlen(text) / 2 + 1);
    CsAttr attr = {cs_arena_strdup(arena, key), cs_arena_strdup(arena, text), 0, values};
    if (!strcmp(text, "True") || !strcmp(text, "False"))
        values[attr.count++] = *text == 'T';
    if (text[strspn(text, "[]() ,-0123456789")])
        return attr;
    for (char *at = (char *)text; *(at += strspn(at, "[]() ,"));) {
        char *end;
        gint64 value = g_ascii_strtoll(at, &end, 10);
        if (end > at)
            values[attr.count++] = CLAMP(value, -CS_TOO_LARGE, CS_TOO_LARGE);
        at = MAX(end, at + 1);
    }
    return attr;
}

gsize cs_fx_text_next_variable(const char **cursor)
{
    static const char *const constants[] = {"None",  "True", "False", "inf",      "nan",
                                            "torch", "self", "math",  "Ellipsis", NULL};
    for (const char *at = *cursor; *at;) {
        gsize length = 0;
        while (g_ascii_isalnum(at[length]) || at[length] == '_')
            length++;
        if (!length) {
            at = *at == '"' || *at == '\'' ? skip_string(at) : at + 1;
            continue;
        }
        const char *next = at + length + strspn(at + length, " ");
        gboolean skip = g_ascii_isdigit(*at) || (at > *cursor && at[-1] == '.') || *next == '(' ||
                        (next[0] == '=' && next[1] != '=');
        for (const char *const *constant = constants; *constant && !skip; constant++)
            skip = strlen(*constant) == length && !strncmp(*constant, at, length);
        if (!skip) {
            *cursor = at;
            return length;
        }
        at += length;
    }
    return 0;
}
