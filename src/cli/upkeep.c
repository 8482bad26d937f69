/* The commands that change the database without simulating: merge and delete. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "store/merge.h"
#include "store/removal.h"

static gboolean parse(CsCli *cli, const GOptionEntry *options, GError **error)
{
    if (!cs_cli_parse(cli, options, error))
        return FALSE;
    cs_cli_use_scopes(cli, 0);
    return !cli->no_store || cs_fail(error, "--no-store leaves %s nothing to do", cli->command->name);
}

static gboolean run_merge(CsCli *cli, GError **error)
{
    if (!parse(cli, NULL, error))
        return FALSE;
    for (char **path = cli->arguments; *path; path++)
        if (!cs_merge_check(*path, error))
            return FALSE;
    g_autoptr(CsStore) store = cs_store_open_for_writing(cli->database, error);
    g_autoptr(CsTable) table = cs_table_of_records(&cs_merge_type, NULL);
    if (!store)
        return FALSE;
    for (char **path = cli->arguments; *path; path++) {
        CsMergeRow counts;
        if (cs_text_same_file(*path, cli->database))
            cs_warn(cli->warnings, "%s is the database that the others go into", *path);
        else if (cs_merge_file(store, *path, &counts, error))
            cs_table_add_record(table, &cs_merge_type, &counts);
        else
            return FALSE;
    }
    cs_render(cli->out, table, cli->format);
    return TRUE;
}

/* A date, a time, or an age in days, as the database writes times. */
static char *read_time(const char *text, GError **error)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *full = g_strconcat(text, strchr(text, ':') ? "" : "T00:00:00", NULL);
    g_autofree char *number = g_strndup(text, strspn(text, "0123456789"));
    const char *unit = text + strspn(text, "0123456789 ");
    gint64 days;
    gboolean age = (!strcmp(unit, "d") || !strcmp(unit, "day") || !strcmp(unit, "days")) &&
                   cs_units_parse_integer(number, 0, 100000, &days, NULL);
    g_autoptr(GDateTime) time = age ? g_date_time_add_days(now, (int)-days) : g_date_time_new_from_iso8601(full, utc);
    if (!time) {
        cs_fail(error, "--before: \"%s\" is neither a date, such as 2025-01-31, nor an age, such as 30d", text);
        return NULL;
    }
    g_autoptr(GDateTime) universal = g_date_time_to_utc(time);
    g_autofree char *rest = g_date_time_format(universal, "%m-%dT%H:%M:%SZ");
    return g_strdup_printf("%04d-%s", g_date_time_get_year(universal), rest);
}

static gboolean run_delete(CsCli *cli, GError **error)
{
    char *age = NULL;
    const GOptionEntry options[] = {
        CS_OPTION("before", 0, &age, "Also all that was last worked on before a date (UTC), or 30d ago", "WHEN"), {0}};
    if (!parse(cli, options, error))
        return FALSE;
    if (!age && !cli->arguments[0])
        return cs_fail(error, "say what to delete: a RUN, or --before WHEN");
    if (!g_file_test(cli->database, G_FILE_TEST_EXISTS))
        return cs_fail(error, "%s: no such file", cli->database);
    g_autofree char *before = age ? read_time(age, error) : NULL;
    g_autoptr(CsStore) store = before || !age ? cs_store_open_for_writing(cli->database, error) : NULL;
    gint64 deleted;
    if (!store || !cs_removal_apply(store, (const char *const *)cli->arguments, before, &deleted, error))
        return FALSE;
    g_autoptr(GError) cause = NULL;
    if (deleted && !cs_removal_compact(store, &cause))
        cs_warn(cli->warnings, "the runs are gone, but the file is no smaller: %s", cause->message);
    g_autoptr(CsTable) table = cs_table_new();
    cs_table_add_column(table, "runs_deleted", "runs deleted");
    cs_table_add_cell(table, CS_SQL_INT(deleted));
    cs_render(cli->out, table, cli->format);
    return TRUE;
}

const CsCommand cs_merge_command = {
    "merge", "DB...",  "Add other databases' runs to this one, once each", "collsim merge collsim.*-of-*.db", 1,
    -1,      run_merge};
const CsCommand cs_delete_command = {
    "delete", "[RUN...] [--before WHEN]", "Delete stored runs", "collsim delete --before 30d", 0, -1, run_delete};
