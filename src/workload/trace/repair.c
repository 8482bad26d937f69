#include "workload/trace/repair.h"

#include <string.h>

static const char *skip_spaces(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at;
}

static char innermost(const CsRepair *repair)
{
    return repair->open[MIN(repair->depth, CS_MOST_JSON_DEPTH)];
}

static gboolean starts_key(const char *at, const char *end)
{
    if (*at != '"')
        return FALSE;
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    at = skip_spaces(MIN(at + 1, end), end);
    return at == end || *at == ':';
}

/* Whether a quote ends its string, to judge by what follows it. */
static gboolean closes(const CsRepair *repair, const char *after, const char *end)
{
    const char *at = skip_spaces(after, end);
    end = MIN(end, after + CS_REPAIR_LOOKAHEAD);
    if (at >= end)
        return TRUE;
    if (repair->last == 'k')
        return *at == ':';
    gboolean in_map = innermost(repair) == '{';
    if (*at == (in_map ? '}' : ']')) {
        at = skip_spaces(at + 1, end);
        return at == end || *at == ',' || *at == '}' || *at == ']';
    }
    if (*at != ',')
        return in_map && at > after && starts_key(at, end);
    while (at < end && (*at == ',' || g_ascii_isspace(*at)))
        at++;
    if (at == end)
        return TRUE;
    return in_map ? *at == '}' || starts_key(at, end) : !g_ascii_isalpha(*at) || strchr("tfn", *at);
}

/* The length of the escape at a backslash, or 0 if it starts none. */
static int escape_length(const CsRepair *repair, const char *at, const char *end)
{
    if (end - at < 2 || !at[1])
        return 0;
    if (at[1] == '"') {
        /* A Windows folder's last backslash, where the line ends with the string. */
        const char *next = at + 2 + (at + 2 < end && at[2] == ',');
        gboolean line_ends = next < end && (*next == '\n' || *next == '\r');
        return (repair->raw || line_ends) && closes(repair, at + 2, end) ? 0 : 2;
    }
    if (repair->raw)
        return 0;
    if (at[1] != 'u')
        return strchr("\\/bfnrt", at[1]) ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if (at + i >= end || !g_ascii_isxdigit(at[i]))
            return 0;
    return 6;
}

static const char *take_in_string(CsRepair *repair, const char *at, const char *end, GString *out)
{
    int escape = *at == '\\' ? escape_length(repair, at, end) : 0;
    if (escape) {
        g_string_append_len(out, at, escape);
        return at + escape;
    }
    if (*at == '"' && closes(repair, at + 1, end)) {
        repair->in_string = FALSE;
    } else if (*at == '"' || *at == '\\' || (guchar)*at < ' ') {
        g_string_append_printf(out, "\\u%04x", (guint)*at);
        repair->raw = repair->raw || *at == '\\';
        repair->repairs++;
        return at + 1;
    }
    g_string_append_c(out, *at);
    return at + 1;
}

static void fill_blank(CsRepair *repair, GString *out)
{
    if (repair->last != ':')
        return;
    g_string_append(out, "null");
    repair->last = 'v';
    repair->repairs++;
}

/* Writes the comma that a key or a value needs before it, whatever the text had. */
static void separate(CsRepair *repair, GString *out)
{
    int needed = repair->last == 'v';
    if (needed)
        g_string_append_c(out, ',');
    repair->repairs += repair->commas != needed;
    repair->commas = 0;
}

static gboolean is_literal(const char *word)
{
    if (!strcmp(word, "true") || !strcmp(word, "false") || !strcmp(word, "null"))
        return TRUE;
    const char *digits = word + (*word == '-');
    char *rest;
    g_ascii_strtod(word, &rest);
    return !*rest && g_ascii_isdigit(*digits) && g_ascii_isdigit(rest[-1]) &&
           !(digits[0] == '0' && g_ascii_isalnum(digits[1]) && g_ascii_tolower(digits[1]) != 'e');
}

static const char *take_word(CsRepair *repair, const char *at, const char *end, GString *out)
{
    const char *stop = at + 1;
    while (stop < end && !strchr(",}]\n", *stop))
        stop++;
    separate(repair, out);
    gsize start = out->len;
    g_string_append_len(out, at, stop - at);
    while (g_ascii_isspace(out->str[out->len - 1]))
        g_string_truncate(out, out->len - 1);
    if (!is_literal(out->str + start)) {
        g_string_append(g_string_truncate(out, start), "null");
        repair->repairs++;
    }
    repair->last = 'v';
    return stop;
}

static const char *take_outside(CsRepair *repair, const char *at, const char *end, GString *out)
{
    if (g_ascii_isspace(*at) || !*at)
        return at + 1;
    switch (*at) {
    case ',':
        fill_blank(repair, out);
        repair->commas++;
        return at + 1;
    case ':':
        repair->last = ':';
        break;
    case '"':
        separate(repair, out);
        repair->last = innermost(repair) == '{' && repair->last != ':' ? 'k' : 'v';
        repair->in_string = TRUE;
        repair->raw = FALSE;
        break;
    case '{':
    case '[':
        separate(repair, out);
        repair->depth++;
        repair->last = repair->open[MIN(repair->depth, CS_MOST_JSON_DEPTH)] = *at;
        break;
    case '}':
    case ']':
        fill_blank(repair, out);
        repair->repairs += repair->commas > 0;
        repair->commas = 0;
        repair->depth = MAX(0, repair->depth - 1);
        repair->last = 'v';
        break;
    default:
        return take_word(repair, at, end, out);
    }
    g_string_append_c(out, *at);
    return at + 1;
}

gsize cs_repair_run(CsRepair *repair, const char *text, gsize length, gboolean last, GString *out)
{
    const char *at = text, *end = text + length, *stop = last ? end : end - MIN(length, CS_REPAIR_LOOKAHEAD);
    while (at < stop)
        at = repair->in_string ? take_in_string(repair, at, end, out) : take_outside(repair, at, end, out);
    return (gsize)(at - text);
}
