#include "base/yaml.h"
#include "made_traces.h"

/* Reading the export of a run back gives each rank's figures, and a replay of it the run's length. */
static void check_round_trip(const char *arguments)
{
    const CsDoc *run = at(collsim_json(format("simulate %s", arguments)), "results.0");
    ck_assert_int_eq(collsim("export perfetto last -o run.json").status, 0);
    const CsDoc *read = collsim_json("inspect run.json");
    for (const char *const *key = (const char *[]){"rank", "compute_us", "comm_us", "exposed_comm_us", NULL}; *key;
         key++)
        ck_assert_str_eq(column(at(read, "ranks"), *key), column(at(run, "ranks"), *key));
    assert_near(number_at(replay("run.json"), "makespan_us"), number_at(run, "makespan_us"), 1e-3);
    ck_assert_double_eq(number_at(read, "gpus"), number_at(run, "gpus"));
}

START_TEST(collsim_reads_back_what_it_exports)
{
    check_round_trip("fsdp-mlp -t dgx-h100 --set topology.nodes=4 --schedule best");
    check_round_trip("pipeline -t dgx-h100 --set topology.nodes=2");
    check_round_trip("tp-block -t dgx-h100 --set simulation.fold=false");
    check_round_trip("ddp-profile --set trace.comm_scale=2");
    ck_assert_str_eq(column(at(collsim_json("inspect run.json"), "collectives"), "size_bytes"), "536870912");
}
END_TEST

START_TEST(has_arrows_and_a_memory_counter)
{
    write_file("g.yaml", "mesh: {dp: 8}\nops:\n"
                         "- {id: a, op: compute, time: 1 ms, size: 1000}\n"
                         "- {id: g, op: all_reduce, inputs: [a], time: 2 ms}\n"
                         "- {id: b, op: compute, inputs: [g], time: 1 ms, size: 500}\n");
    ck_assert_int_eq(collsim("export perfetto g.yaml -t dgx-h100 -o run.json").status, 0);
    g_autoptr(CsDoc) doc = cs_yaml_parse(read_file("run.json"), "run.json", NULL);
    g_autoptr(GString) arrows = g_string_new(NULL);
    double peak = 0;
    for (int i = 0; i < cs_doc_length(at(doc, "traceEvents")); i++) {
        const CsDoc *event = cs_doc_at(at(doc, "traceEvents"), i);
        if (strchr("sf", *text_at(event, "ph")))
            g_string_append_printf(arrows, "%s%s:%s@%s ", text_at(event, "ph"), text_at(event, "id"),
                                   text_at(event, "tid"), text_at(event, "ts"));
        peak = *text_at(event, "ph") == 'C' ? fmax(peak, number_at(event, "args.bytes")) : peak;
    }
    ck_assert_str_eq(arrows->str, "s1:1@1000.999 f1:2@1001 s2:2@3000.999 f2:1@3001 ");
    ck_assert_double_eq(peak, number_at(replay("g.yaml -t dgx-h100"), "peak_memory_bytes"));
}
END_TEST

START_TEST(a_stored_run_notices_that_its_trace_has_changed)
{
    for (int duration = 10; duration <= 20; duration += 10) {
        MadeProfile profile = made_profile();
        made_kernel(&profile, 0, "k", 7, 10, duration, "");
        made_profile_save(&profile, "odd 'name'/t.json", 0, 1);
        if (duration == 10)
            ck_assert(!collsim("simulate \"odd 'name'\"").status &&
                      !collsim("export perfetto last -o run.json").status);
    }
    expect_refusal("export perfetto last -o run.json", 2, "has changed", NULL);
    ck_assert(!remove("odd 'name'/t.json") && !remove("odd 'name'"));
    expect_refusal("export perfetto last -o run.json", 2, "only the path", "no such file", NULL);
}
END_TEST

void perfetto_tests(Suite *suite)
{
    add_unit_tests(suite, collsim_reads_back_what_it_exports, has_arrows_and_a_memory_counter,
                   a_stored_run_notices_that_its_trace_has_changed);
}
