#include <glib/gstdio.h>
#include <sqlite3.h>

#include "support.h"

static const char *digest(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    ck_assert(g_file_get_contents(path, &bytes, &length, NULL));
    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)bytes, length);
    return format("%s", sum);
}

static void execute(const char *path, const char *sql)
{
    sqlite3 *db = NULL;
    ck_assert(!sqlite3_open(path, &db) && !sqlite3_exec(db, sql, NULL, NULL, NULL) && !sqlite3_close(db));
}

START_TEST(shows_what_it_stored)
{
    const CsDoc *made =
        collsim_json("simulate tp-block -t dgx-h100 --schedule program,best --name \"x'); drop table runs;--\"");
    ck_assert_str_eq(flow(collsim_json("show last")), flow(made));
    ck_assert_str_eq(column(at(collsim_json("runs"), "results"), "id"), "1 2");
    const CsDoc *rows =
        collsim_json("query 'select runs.name, max(end_us) as end from runs join tasks on run_id = id where id = 2'");
    ck_assert_str_eq(text_at(rows, "results.0.name"), "x'); drop table runs;--");
    ck_assert_double_eq(number_at(rows, "results.0.end"), number_at(made, "results.1.makespan_us"));
    expect_refusal("show 3", 2, "3", NULL);
}
END_TEST

START_TEST(a_run_outlives_its_files)
{
    write_file("t.yaml", "extends: dgx-h100\nnodes: 2");
    write_file("g.yaml", "mesh: {dp: 16}\nops: [{op: compute, time: 1 ms}, {op: all_reduce, size: 64M}]");
    const CsDoc *made = collsim_json("simulate g.yaml -t t.yaml --schedule best");
    ck_assert(!g_remove("t.yaml") && !g_remove("g.yaml"));
    ck_assert_int_eq(collsim("export schedule last -o out.yaml").status, 0);
    const CsDoc *again = collsim_json("simulate out.yaml -t dgx-h100 --set topology.nodes=2");
    ck_assert_str_eq(text_at(again, "results.0.step_time_us"), text_at(made, "results.0.step_time_us"));
}
END_TEST

START_TEST(failures_leave_the_database_as_it_was)
{
    collsim_json("simulate tp-block -t dgx-h100");
    const char *before = digest("collsim.db");
    expect_refusal("query 'delete from runs'", 2, NULL);
    expect_refusal("query 'select 1; delete from runs'", 2, NULL);
    expect_refusal("simulate tp-block -t dgx-h100 --schedule program,bets", 2, "best", NULL);
    expect_refusal("simulate tp-block -t dgx-h100 --plot out.bmp", 2, "png", NULL);
    ck_assert_int_ne(collsim("simulate tp-block -t dgx-h100 --plot absent/out.png").status, 0);
    ck_assert_str_eq(digest("collsim.db"), before);
}
END_TEST

START_TEST(leaves_foreign_and_newer_databases_alone)
{
    execute("other.db", "create table notes (text)");
    collsim_json("simulate tp-block -t dgx-h100 --db newer.db");
    execute("newer.db", "pragma user_version = 1000");
    write_file("text.db", "These are somebody's notes, and no database.");
    static const char *const names[] = {"other.db", "newer.db", "text.db"};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *before = digest(names[i]);
        expect_refusal(format("simulate tp-block -t dgx-h100 --db %s", names[i]), 2, names[i], NULL);
        ck_assert_str_eq(digest(names[i]), before);
    }
}
END_TEST

void store_tests(Suite *suite)
{
    add_unit_tests(suite, shows_what_it_stored, a_run_outlives_its_files, failures_leave_the_database_as_it_was,
                   leaves_foreign_and_newer_databases_alone);
}
