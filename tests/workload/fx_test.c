#include "support.h"

static const char *const forward =
    "def forward(self, w: \"bf16[128, 512]\", x: \"bf16[64, 1024]\"):\n"
    "    g: \"bf16[1024, 512]\" = torch.ops._c10d_functional.all_gather_into_tensor.default(w, 8, '0')\n"
    "    ready: \"bf16[1024, 512]\" = torch.ops._c10d_functional.wait_tensor.default(g);  g = None\n"
    "    mm: \"bf16[64, 512]\" = torch.ops.aten.mm.default(x, ready)\n"
    "    a: \"bf16[64, 512]\" = torch.ops.mine.twist.default(mm)\n"
    "    b: \"bf16[64, 512]\" = torch.ops.mine.twist.default(a)\n"
    "    return (b,)\n";

START_TEST(names_an_unknown_op_once)
{
    const CsDoc *result = inspect(forward, "");
    ck_assert_double_eq(number_at(result, "flops"), 2.0 * 64 * 1024 * 512);
    ck_assert_double_eq(number_at(result, "collectives.0.size_bytes"), 2.0 * 1024 * 512);
    const char *first = strstr(collsim("inspect g.yaml").err, "twist");
    ck_assert(first && !strstr(first + 1, "twist"));
}
END_TEST

START_TEST(reads_a_dump_however_saved)
{
    g_autoptr(GString) text = g_string_new(forward);
    g_string_replace(text, "\n", " \r\n", 0);
    g_string_replace(text, "    ", "\t", 0);
    ck_assert_str_eq(flow(inspect(format("\xef\xbb\xbf%s", text->str), "")), flow(inspect(forward, "")));
}
END_TEST

START_TEST(refuses_a_broken_dump)
{
    g_autoptr(GString) text = g_string_new(forward);
    g_string_replace(text, "(x, ready)", "(x, absent)", 0);
    expect_refusal(format("inspect %s", write_file("g.txt", text->str)), 2, "g.txt:4", "absent", NULL);
    write_file("g.txt", format("%.*s", (int)(strstr(forward, "    return") - forward), forward));
    expect_refusal("inspect g.txt", 2, "g.txt", "return", NULL);
}
END_TEST

START_TEST(counts_what_pytorch_counts)
{
    static const struct {
        const char *file, *backward;
        double flops, input_bytes, output_bytes;
        int collectives;
    } graphs[] = {
        {"tp_sp.joint.txt", NULL, 5360119185408, 1207992320, 1207992320, 20},
        {"dp.postgrad_fwd.txt", "dp.postgrad_bwd.txt", 3573412790272 + 7146825580544, 872448000, 872448000, 18},
        {"fsdp.postgrad_fwd.txt", "fsdp.postgrad_bwd.txt", 11450382811136 + 22900765622272,
         60097664.0 + 43680896 + 3846250496, 3846250496.0 + 2795577344 + 60097664, 116},
        {"fsdp_tp.aot_fwd.txt", "fsdp_tp.aot_bwd.txt", 1786706395136 + 3573412790272,
         2 * (27271168.0 + 67108864 + 536870912) + 32768 + 109084672,
         2 * (109084672.0 + 536870912 + 67108864) + 32768 + 27271168, 74},
        {"moe.aot_graphs.log", NULL, 6460704555008 + 12921409110016, 2.0 * 268435456 + 168067072,
         2.0 * 268435456 + 168067072, 22},
    };
    const char *folder = reference_path("pytorch/graphs");
    for (gsize i = 0; i < G_N_ELEMENTS(graphs); i++) {
        const char *backward = graphs[i].backward ? format("'%s/%s'", folder, graphs[i].backward) : "";
        const CsDoc *result = collsim_json(format("inspect '%s/%s' %s", folder, graphs[i].file, backward));
        double input = 0, output = 0;
        ck_assert_double_eq(number_at(result, "flops"), graphs[i].flops);
        ck_assert_int_eq(cs_doc_length(at(result, "collectives")), graphs[i].collectives);
        for (int j = 0; j < graphs[i].collectives; j++) {
            input += number_at(result, format("collectives.%d.input_bytes", j));
            output += number_at(result, format("collectives.%d.output_bytes", j));
        }
        ck_assert_double_eq(input, graphs[i].input_bytes);
        ck_assert_double_eq(output, graphs[i].output_bytes);
        const CsDoc *runs = at(collsim_json(format("simulate '%s/%s' %s -t dgx-h100 --set topology.nodes=8 --no-store "
                                                   "--set simulation.effort=0 --schedule program,best",
                                                   folder, graphs[i].file, backward)),
                               "results");
        ck_assert_double_le(number_at(runs, "1.step_time_us"), number_at(runs, "0.step_time_us"));
    }
}
END_TEST

void fx_tests(Suite *suite)
{
    add_unit_tests(suite, names_an_unknown_op_once, reads_a_dump_however_saved, refuses_a_broken_dump);
    add_reference_tests(suite, counts_what_pytorch_counts);
}
