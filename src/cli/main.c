#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/names.h"
#include "cli/commands.h"
#include "config.h"

/* Lists the commands whose first word is `group`, or all. */
static void write_usage(GString *out, const char *group)
{
    g_string_append(out, "collsim simulates a training step on a GPU cluster, and finds a faster order for it.\n\n"
                         "Usage: collsim COMMAND [OPTION...]\n\n");
    for (gsize i = 0; i < G_N_ELEMENTS(cs_commands); i++)
        if (!group || g_str_has_prefix(cs_commands[i]->name, group))
            g_string_append_printf(out, "  %-16s %s\n", cs_commands[i]->name, cs_commands[i]->summary);
    g_string_append_printf(out, "\n`collsim COMMAND --help` lists a command's options.\n\nExample:\n  %s\n",
                           cs_simulate_command.example);
}

static gboolean is_help(const char *word)
{
    return !g_strcmp0(word, "--help") || !g_strcmp0(word, "-h") || !g_strcmp0(word, "help");
}

static gboolean dispatch(CsCli *cli, char **words, GError **error)
{
    if (!words[0] || is_help(words[0])) {
        write_usage(cli->out, NULL);
        return words[0] || cs_fail(error, "a command is needed");
    }
    if (!strcmp(words[0], "--version")) {
        g_string_append(cli->out, "collsim " CS_VERSION "\n");
        return TRUE;
    }
    const char *all[G_N_ELEMENTS(cs_commands) + 1] = {NULL}, *related[G_N_ELEMENTS(cs_commands) + 1] = {NULL};
    g_autofree char *group = g_strconcat(words[0], " ", NULL), *both = g_strconcat(group, words[1], NULL);
    for (gsize i = 0, count = 0; i < G_N_ELEMENTS(cs_commands); i++) {
        all[i] = cs_commands[i]->name;
        if (g_str_has_prefix(all[i], group))
            related[count++] = all[i] + strlen(group);
        if (strcmp(all[i], words[0]) != 0 && strcmp(all[i], both) != 0)
            continue;
        g_autofree char *program = g_strconcat("collsim ", all[i], NULL);
        g_set_prgname(program);
        cli->command = cs_commands[i];
        cli->words = g_strdupv(words + (strcmp(all[i], words[0]) != 0));
        return cs_commands[i]->run(cli, error);
    }
    if (related[0] && is_help(words[1])) {
        write_usage(cli->out, group);
        return TRUE;
    }
    g_autofree char *advice =
        related[0] ? cs_names_advise(related, words[1] ? words[1] : "") : cs_names_advise(all, words[0]);
    return cs_fail(error, "unknown command \"%s\"; %s", related[0] ? g_strchomp(both) : words[0], advice);
}

/* A large simulation allocates and frees arrays of many megabytes. Left to itself, glibc maps each afresh, and the
 * page faults take a quarter of the time. */
static void keep_freed_memory(void)
{
#ifdef __GLIBC__

    mallopt(M_TRIM_THRESHOLD, G_MAXINT);
    mallopt(M_MMAP_MAX, 0);
#endif
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    keep_freed_memory();
    /* Only the character set follows the user: numbers are written the same everywhere. */
    setlocale(LC_CTYPE, "");
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    CsCli cli = {.warnings = warnings, .out = out, .owned = owned};
    dispatch(&cli, argv + 1, &error);
    for (guint i = 0; i < warnings->len; i++)
        fprintf(stderr, "collsim: warning: %s\n", (const char *)g_ptr_array_index(warnings, i));
    if ((fwrite(out->str, 1, out->len, stdout) != out->len || fflush(stdout)) && !error && errno != EPIPE)
        cs_fail_as(&error, CS_ERROR_SYSTEM, "cannot write the output: %s", g_strerror(errno));
    if (error)
        fprintf(stderr, "collsim: %s\n", error->message);
    g_strfreev(cli.words);
    g_strfreev(cli.arguments);
    g_clear_pointer(&cli.settings, g_ptr_array_unref);
    g_free(cli.database);
    return !error ? 0 : error->domain == CS_ERROR ? error->code : CS_ERROR_SYSTEM;
}
