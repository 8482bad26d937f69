#include "support.h"

static const char *with_ops(const char *ops)
{
    return format("mesh: {dp: 8}\ntensors: {x: {shape: [16384, 16384]}}\nops:\n%s", ops);
}

static double time_of(const char *ops, const char *options)
{
    return number_at(simulate(with_ops(ops), options), "0.step_time_us");
}

START_TEST(a_region_pays_for_its_outer_reads_and_writes)
{
    const char *chain = "- {id: a, op: sin, inputs: [x]}\n- {id: b, op: cos, inputs: [a]}\n- {op: neg, inputs: [b]}";
    double one = time_of("- {op: sin, inputs: [x]}", "");
    assert_near(time_of(chain, ""), one, 0.01);
    assert_near(time_of(chain, "--set passes.fuse=false"), 3 * one, 0.01);
}
END_TEST

START_TEST(shares_repeats_and_takes_a_trailing_reduction)
{
    const CsDoc *result = inspect(with_ops("- {id: a, op: sin, inputs: [x]}\n- {id: b, op: sin, inputs: [x]}\n"
                                           "- {id: c, op: mul, inputs: [a, b]}\n- {op: mean, inputs: [c], dims: [1]}"),
                                  "--after fuse");
    ck_assert_str_eq(text_at(result, "shared_ops"), "1");
    ck_assert_str_eq(text_at(result, "kernels"), "1");
    result = inspect(
        with_ops(
            "- {id: a, op: dropout, inputs: [x]}\n- {id: b, op: dropout, inputs: [x]}\n- {op: mul, inputs: [a, b]}"),
        "--after fuse");
    ck_assert_str_eq(text_at(result, "shared_ops"), "0");
}
END_TEST

START_TEST(refuses_what_is_not_pointwise)
{
    static const char *const cases[][2] = {
        {"mm, inputs: [x, x]", "matmul"}, {"all_reduce, inputs: [x]", "collective"}, {"add_, inputs: [x, x]", "mutat"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("g.yaml", with_ops(format("- {op: pointwise, ops: [{id: a, op: %s}]}", cases[i][0])));
        expect_refusal("inspect g.yaml", 2, "g.yaml:4", cases[i][1], NULL);
    }
}
END_TEST

void fuse_tests(Suite *suite)
{
    add_unit_tests(suite, a_region_pays_for_its_outer_reads_and_writes, shares_repeats_and_takes_a_trailing_reduction,
                   refuses_what_is_not_pointwise);
}
