#include "support.h"

static const CsDoc *ranking(const char *ops, const char *options)
{
    return at(
        simulate(format("ops: [%s]", ops), format("--sensitivity --set simulation.interference=false %s", options)),
        "0.sensitivity");
}

static double time_with(const CsDoc *rows, const char *change)
{
    for (int i = 0; i < cs_doc_length(rows); i++)
        if (!strcmp(text_at(cs_doc_at(rows, i), "change"), change))
            return number_at(cs_doc_at(rows, i), "step_time_us");
    ck_abort_msg("no row for %s", change);
    return 0;
}

START_TEST(fixed_times_gain_what_arithmetic_says)
{
    const CsDoc *rows = ranking("{id: a, op: compute, time: 8 ms}, {op: all_reduce, inputs: [a], time: 3 ms}", "");
    ck_assert_str_eq(column(rows, "gain_us"), "4000 3000 0 0 0");
    ck_assert_str_eq(text_at(rows, "0.change"), "GPUs twice as fast");
    /* Overlap hides communication, and does not shorten it. */
    assert_near(time_with(ranking("{id: a, op: compute, time: 2 ms}, {op: all_reduce, inputs: [a], time: 5 ms}", ""),
                          "perfect overlap"),
                5000, 0);
}
END_TEST

START_TEST(the_link_that_limits_comes_first)
{
    const char *large = "{op: all_gather, size: 4G}",
               *thin = "--set topology.nodes=4 --set topology.network.nic_bandwidth=";
    const CsDoc *rows = ranking(large, format("%s50Gb/s", thin));
    ck_assert_str_eq(text_at(rows, "0.change"), "twice the network");
    assert_near(time_with(rows, "twice the network"),
                number_at(simulate(format("ops: [%s]", large), format("%s100Gb/s", thin)), "0.step_time_us"), 1e-6);
    ck_assert_str_eq(text_at(ranking(large, "--set topology.node.nvlink_bandwidth=100GB/s"), "0.change"),
                     "twice the NVLink");
    rows = ranking("{op: all_reduce, size: 8}", "");
    ck_assert_str_eq(text_at(rows, "0.change"), "half the latency");
    assert_near(number_at(rows, "0.gain_share"), 0.5, 0.01);
}
END_TEST

START_TEST(recorded_times_are_not_asked_about_links)
{
    const CsDoc *rows = at(collsim_json("simulate ddp-profile --sensitivity"), "results.0.sensitivity");
    ck_assert_str_eq(column(rows, "change"), "GPUs twice as fast perfect overlap");
    ck_assert(number_at(rows, "1.gain_us") > 0);
}
END_TEST

void sensitivity_tests(Suite *suite)
{
    add_unit_tests(suite, fixed_times_gain_what_arithmetic_says, the_link_that_limits_comes_first,
                   recorded_times_are_not_asked_about_links);
}
