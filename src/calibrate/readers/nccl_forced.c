#include "calibrate/readers/nccl_forced.h"

#include <string.h>

typedef enum { ALGORITHM, PROTOCOL, VARIABLES } Variable;
typedef enum { BY_NCCL, LABEL, EXPORT } Origin;

static const char *const variables[VARIABLES] = {"ALGO", "PROTO"};

static gboolean is_word(const GPtrArray *words, guint at, const char *text)
{
    return !strcmp(cs_nccl_word(words, at), text);
}

/* The rest of a word after the variable's name, with or without NCCL_; or NULL. */
static const char *after_name(const char *word, Variable variable)
{
    for (const char *name = word; (name = strstr(name, variables[variable])); name++) {
        const char *start = name - word >= 5 && !strncmp(name - 5, "NCCL_", 5) ? name - 5 : name;
        if (start == word || strchr("#\"'([-,=", start[-1]))
            return name + strlen(variables[variable]);
    }
    return NULL;
}

/* The nearest `export` or `unset` among the last few words, or "". */
static const char *builtin_before(const GPtrArray *words, guint at, gboolean *commented)
{
    enum { REACH = 16 };
    for (guint i = at; i-- > 0 && at - i <= REACH;) {
        const char *word = cs_nccl_word(words, i), *bare = word + strspn(word, "#");
        if (!strcmp(bare, "export") || !strcmp(bare, "unset")) {
            *commented = bare != word || (i && is_word(words, i - 1, "#"));
            return bare;
        }
    }
    return "";
}

/* The start of the value that a word gives the variable, which is "" to clear it; or NULL. */
static const char *find_value(const GPtrArray *words, guint at, Variable variable, Origin *origin)
{
    const char *word = cs_nccl_word(words, at), *rest = after_name(word, variable);
    if (!rest)
        return NULL;
    gboolean commented = FALSE;
    const char *builtin = builtin_before(words, at, &commented);
    *origin = *builtin ? EXPORT : LABEL;
    if (commented)
        return NULL;
    if (*rest == '=')
        return rest + 1;
    if (!strstr(word, "NCCL_"))
        return NULL;
    if (!*rest && is_word(words, at + 1, "set") && is_word(words, at + 2, "by")) {
        *origin = BY_NCCL;
        return cs_nccl_word(words, at + 5);
    }
    if (!*rest && is_word(words, at + 1, "="))
        return cs_nccl_word(words, at + 2);
    if (!strcmp(rest, ":"))
        return cs_nccl_word(words, at + 1);
    return !*rest && !strcmp(builtin, "unset") ? "" : NULL;
}

/* A value can hold commas, and so can what follows it, as in srun's `--export=NCCL_ALGO=Ring,Tree,OTHER=1`. */
static char *cut_value(const char *start)
{
    char *value = g_strdelimit(g_strndup(start, strcspn(start, "=")), "\"')]", ' ');
    char *comma = strrchr(value, ',');
    if (comma && (!comma[1] || strchr(start, '=')))
        *comma = '\0';
    return value;
}

static const char **member(CsSetup *setup, Variable variable)
{
    return variable == ALGORITHM ? &setup->algorithm : &setup->protocol;
}

gboolean cs_nccl_forced_opens_run(const GPtrArray *words, guint at)
{
    Origin origin;
    for (Variable variable = 0; variable < VARIABLES; variable++)
        if (find_value(words, at, variable, &origin) && origin != BY_NCCL)
            return TRUE;
    return FALSE;
}

void cs_nccl_forced_read(CsNcclForced *forced, const GPtrArray *words, guint at, const CsMeasuredText *source, int line)
{
    for (Variable variable = 0; variable < VARIABLES; variable++) {
        Origin origin;
        const char *start = find_value(words, at, variable, &origin);
        if (!start)
            continue;
        g_autofree char *value = cut_value(start);
        CsSetup said = {0};
        if (!cs_measurements_force(source->measurements, &said, variable == ALGORITHM ? value : NULL,
                                   variable == PROTOCOL ? value : NULL, NULL))
            cs_warn(source->warnings, "%s:%d: cannot tell what was forced here; if anything was, give --%s",
                    source->name, line, variable == ALGORITHM ? "algorithm" : "protocol");
        if (forced->used)
            forced->now = forced->exported;
        forced->used = FALSE;
        forced->labelled = origin == LABEL;
        *member(&forced->now, variable) = *member(&said, variable);
        if (origin == EXPORT)
            *member(&forced->exported, variable) = *member(&said, variable);
    }
}

void cs_nccl_forced_see_command(CsNcclForced *forced, const GPtrArray *words, guint at)
{
    for (guint i = 0; i < at; i++)
        forced->labelled &=
            !strstr(cs_nccl_word(words, i), "NCCL_ALGO=") && !strstr(cs_nccl_word(words, i), "NCCL_PROTO=");
}

void cs_nccl_forced_end_run(CsNcclForced *forced)
{
    forced->used = TRUE;
    if (!forced->labelled)
        forced->now = forced->exported;
}
