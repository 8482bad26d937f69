#include "support.h"

START_TEST(draws_each_format)
{
    static const char *const formats[][2] = {{"png", "\x89PNG"}, {"svg", "<?xml"}, {"pdf", "%PDF"}};
    collsim_json("simulate tp-block -t dgx-h100 --schedule program,serial");
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *file = format("it's.%s", formats[i][0]);
        ck_assert_int_eq(collsim(format("plot timeline last -o \"%s\"", file)).status, 0);
        ck_assert(g_str_has_prefix(read_file(file), formats[i][1]));
    }
    assert_contains(read_file("it's.svg"), "serial");
    ck_assert_int_eq(collsim("plot bandwidth all_reduce -t dgx-h100 -o b.svg").status, 0);
    assert_contains(read_file("b.svg"), "ll128");
}
END_TEST

START_TEST(a_name_stays_text)
{
    write_file("=a_b, `touch ran` \"'.yaml", "ops: [{id: \"x'; system 'touch ran'\\n@y\", op: compute, time: 1 ms}]");
    Output output = collsim("simulate \"=a_b, \\`touch ran\\` \\\"'.yaml\" -t dgx-h100 --plot out.svg --format csv");
    ck_assert_msg(output.status == 0, "%s", output.err);
    ck_assert(!g_file_test("ran", G_FILE_TEST_EXISTS));
    assert_contains(read_file("out.svg"), "a_b, `touch ran`");
    assert_contains(output.out, "\"'=a_b, `touch ran` \"\"'.yaml\"");
}
END_TEST

void plot_tests(Suite *suite)
{
    add_unit_tests(suite, draws_each_format, a_name_stays_text);
}
