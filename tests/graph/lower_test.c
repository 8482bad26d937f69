#include "support.h"

static const char *lowered(int elements, const char *ops, const char *options)
{
    const char *graph = format("mesh: {dp: 8}\ntensors: {x: {shape: [%d]}}\nops:\n%s", elements, ops);
    return column(at(inspect(graph, format("--after lower %s", options)), "ops"), "op");
}

static const char *const on_temporary =
    "- {id: t, op: sin, inputs: [x]}\n- {id: r, op: all_reduce, inputs: [t]}\n- {op: cos, inputs: [r]}";

START_TEST(copies_only_what_it_may_not_overwrite)
{
    ck_assert_str_eq(lowered(64, on_temporary, ""), "input sin all_reduce_ wait cos");
    ck_assert_str_eq(lowered(64, "- {op: all_reduce, inputs: [x]}", ""), "input clone all_reduce_ wait");
    ck_assert_str_eq(lowered(64, "- {op: all_gather, inputs: [x]}", ""), "input all_gather wait");
    ck_assert_str_eq(lowered(64, "- {op: all_reduce, inputs: [x]}", "--set passes.lower=false"),
                     "input all_reduce wait");
}
END_TEST

START_TEST(a_one_shot_all_reduce_has_no_wait)
{
    ck_assert(!strstr(lowered(65536, on_temporary, "--set lowering.one_shot=true"), "wait"));
    assert_contains(lowered(65537, on_temporary, "--set lowering.one_shot=true"), "wait");
    assert_contains(lowered(65536, on_temporary, "--set lowering.one_shot=true --set lowering.one_shot_threshold=1K"),
                    "wait");
}
END_TEST

START_TEST(a_collective_holds_its_input_until_its_wait)
{
    const CsDoc *result =
        simulate("mesh: {dp: 8}\nops:\n- {id: a, op: compute, time: 1 us, size: 8M}\n"
                 "- {id: r, op: reduce_scatter, inputs: [a]}\n- {id: b, op: compute, time: 1 s, size: 4M}\n"
                 "- {op: compute, inputs: [r, b], time: 1 us}",
                 "--schedule program");
    ck_assert_double_eq(number_at(result, "0.peak_memory_bytes"), (8 + 1 + 4) * 1048576.0);
}
END_TEST

void lower_tests(Suite *suite)
{
    add_unit_tests(suite, copies_only_what_it_may_not_overwrite, a_one_shot_all_reduce_has_no_wait,
                   a_collective_holds_its_input_until_its_wait);
}
