#include "support.h"

static const char *graph_of(const CsDoc *test)
{
    const char *graph = "mesh:\n", *inputs = "", *attrs = "";
    for (int i = 0; i < cs_doc_length(at(test, "mesh")); i++)
        graph = format("%s  m%d: %s\n", graph, i, text_at(test, format("mesh.%d", i)));
    graph = format("%stensors:\n", graph);
    for (int i = 0; i < cs_doc_length(at(test, "inputs")); i++) {
        const CsDoc *input = cs_doc_at(at(test, "inputs"), i), *placements = at(input, "placements");
        graph = format("%s  t%d: {shape: %s, dtype: %s%s}\n", graph, i, flow(at(input, "shape")),
                       text_at(input, "dtype"), placements ? format(", placements: %s", flow(placements)) : "");
        inputs = format("%st%d, ", inputs, i);
    }
    for (int i = 0; i < cs_doc_length(at(test, "attrs")); i++) {
        const CsDoc *attr = cs_doc_at(at(test, "attrs"), i);
        if (strcmp(attr->key, "implicit_replication") == 0)
            graph = format("%ssharding: {implicit_replication: true}\n", graph);
        else if (attr->kind != CS_DOC_NULL)
            attrs = format("%s, %s: %s", attrs, attr->key, flow(attr));
    }
    return format("%sops: [{id: y, op: %s, inputs: [%s]%s}]\n", graph, text_at(test, "op"), inputs, attrs);
}

static const CsDoc *find(const CsDoc *list, const char *key, const char *value)
{
    const CsDoc *found = NULL;
    for (int i = 0; i < cs_doc_length(list); i++)
        if (strcmp(text_at(cs_doc_at(list, i), key), value) == 0)
            found = cs_doc_at(list, i);
    return found;
}

static void expect_same(const CsDoc *test, const char *got, const char *expected)
{
    ck_assert_msg(strcmp(got, expected) == 0, "%s, not %s, in %s", got, expected, flow(test));
}

static void check_moves(const CsDoc *test, const CsDoc *result)
{
    static const char *const keys[][2] = {
        {"collective", "op"}, {"group_size", "group_size"}, {"input_bytes", "in_bytes"}, {"output_bytes", "out_bytes"}};
    const CsDoc *moves = at(result, "redistributions");
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        expect_same(test, column(at(result, "collectives"), keys[i][0]), column(at(test, "collectives"), keys[i][1]));
    /* The reference records no move for what a special handler does itself. */
    if (g_str_has_prefix(text_at(test, "op"), "arg"))
        return;
    double cost = 0;
    for (int i = 0; i < cs_doc_length(at(test, "inputs")); i++) {
        const CsDoc *move = find(moves, "input", format("t%d", i)),
                    *given = at(test, format("inputs.%d.placements", i));
        if (move)
            cost += at(move, "pytorch_cost_us") ? number_at(move, "pytorch_cost_us") : INFINITY;
        if (move || given)
            expect_same(test, move ? text_at(move, "to") : flow(given), flow(at(test, format("input_targets.%d", i))));
    }
    ck_assert_msg(cost == number_at(test, "cost_us") || fabs(cost - number_at(test, "cost_us")) < 0.002, "%g in %s",
                  cost, flow(test));
}

static void check_error(const CsDoc *test, const char *graph)
{
    static const char *const causes[][2] = {{"shape_mismatch", "64, 32"},
                                            {"view_needs_redistribution", "would need a redistribution"},
                                            {"inplace_placement_change", "in place"},
                                            {"mixed_tensor_dtensor", "plain tensor \"t1\""},
                                            {"as_strided_unsupported", "as_strided can only"}};
    const char *words = "an error that is not listed";
    for (gsize i = 0; i < G_N_ELEMENTS(causes); i++)
        words = strcmp(causes[i][0], text_at(test, "error")) == 0 ? causes[i][1] : words;
    expect_refusal(format("inspect %s", write_file("g.yaml", graph)), 2, "g.yaml:", words, NULL);
}

START_TEST(propagates_as_dtensor_does)
{
    const CsDoc *cases = reference_jsonl("pytorch/propagate.jsonl");
    ck_assert_int_eq(cs_doc_length(cases), 158);
    for (int i = 0; i < cs_doc_length(cases); i++) {
        const CsDoc *test = cs_doc_at(cases, i), *output = at(test, "outputs.0");
        if (at(test, "defect"))
            continue;
        if (at(test, "error")) {
            check_error(test, graph_of(test));
            continue;
        }
        const CsDoc *result = inspect(graph_of(test), "--after shard"), *op = find(at(result, "ops"), "name", "y");
        check_moves(test, result);
        if (!output)
            continue;
        ck_assert_msg(op && at(op, "placements"), "%s in %s", flow(at(result, "ops")), flow(test));
        expect_same(test, text_at(op, "placements"), flow(at(output, "placements")));
        expect_same(test, strchr(text_at(op, "type"), '['), flow(at(output, "local_shape")));
    }
}
END_TEST

static const char *const mismatched =
    "mesh: {tp: 8}\ntensors:\n"
    "  a: {shape: [4096, 1024], placements: [S0]}\n  b: {shape: [1024, 4096], placements: [S1]}\n"
    "ops: [{id: y, op: mm, inputs: [a, b]}]\n";

START_TEST(strict_mode_reports_implicit_moves)
{
    write_file("g.yaml", mismatched);
    ck_assert_str_eq(collsim("inspect g.yaml").err, "");
    Output strict = collsim("inspect g.yaml --set sharding.strict=true");
    assert_contains(strict.err, "from [S0] to [S1] by all_to_all on tp, which takes");
    assert_contains(strict.err, "g.yaml:5");
    ck_assert_int_eq(cs_doc_length(at(inspect(mismatched, "--set passes.shard=false"), "collectives")), 0);
}
END_TEST

/* Returns how many of the products gain a fifth or more over PyTorch's choice. */
static int count_gains(const char *nic_bandwidth)
{
    static const char *const placements[] = {"S0", "S1", "R", "P(sum)"};
    int gains = 0;
    for (int i = 0; i < 64; i++) {
        const CsDoc *result =
            inspect(format("mesh: {dp: 2, tp: 8}\ntensors:\n  a: {shape: [8192, 4096], placements: [%s, %s]}\n"
                           "  b: {shape: [4096, 2048], placements: [S0, %s]}\nops: [{op: mm, inputs: [a, b]}]",
                           placements[i % 4], placements[i / 4 % 4], placements[i / 16]),
                    format("--set sharding.cost=topology -t dgx-h100 --set topology.nodes=2 "
                           "--set topology.network.nic_bandwidth=%s",
                           nic_bandwidth));
        double ours = number_at(result, "redistribution_us"), theirs = number_at(result, "pytorch_redistribution_us");
        ck_assert_double_le(ours, theirs + 0.01);
        gains += ours < 0.8 * theirs;
    }
    return gains;
}

START_TEST(real_costs_never_choose_worse)
{
    /* PyTorch assumes one ratio of network to NVLink, so it loses most where the network is far slower. */
    ck_assert_int_gt(count_gains("25Gb/s"), count_gains("400Gb/s") + 8);
}
END_TEST

START_TEST(ranks_outside_the_mesh_do_nothing)
{
    const CsDoc *inside = simulate(mismatched, ""),
                *wider = simulate(format("world: 16\n%s", mismatched), "--set topology.nodes=2");
    ck_assert_str_eq(text_at(wider, "0.step_time_us"), text_at(inside, "0.step_time_us"));
    assert_near(number_at(wider, "0.compute_us"), number_at(inside, "0.compute_us") / 2, 1e-4);
}
END_TEST

START_TEST(a_split_convolution_exchanges_its_edges)
{
    const CsDoc *result = inspect("mesh: {tp: 8}\ntensors:\n  x: {shape: [32, 64, 128, 128], placements: [S3]}\n"
                                  "  w: {shape: [128, 64, 3, 3], placements: [R]}\n"
                                  "ops: [{id: y, op: convolution, inputs: [x, w], stride: [1, 1], padding: [1, 1]}]",
                                  "--after shard");
    ck_assert_str_eq(column(at(result, "collectives"), "collective"), "send_recv");
    ck_assert_double_eq(number_at(result, "collectives.0.size_bytes"), 2.0 * 32 * 64 * 128 * 2); /* two columns */
    ck_assert_str_eq(text_at(find(at(result, "ops"), "name", "y"), "placements"), "[S3]");
}
END_TEST

void shard_tests(Suite *suite)
{
    add_unit_tests(suite, strict_mode_reports_implicit_moves, real_costs_never_choose_worse,
                   ranks_outside_the_mesh_do_nothing, a_split_convolution_exchanges_its_edges);
    add_reference_tests(suite, propagates_as_dtensor_does);
}
