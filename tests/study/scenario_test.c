#include <glib/gstdio.h>

#include "support.h"

START_TEST(a_run_is_repeated_without_the_files_that_its_settings_named)
{
    write_file("shape.json",
               "{\"model_type\": \"gpt2\", \"n_embd\": 512, \"n_head\": 8, \"n_layer\": 4, \"vocab_size\": 1000}");
    write_file("gpu.yaml", "extends: a100-sxm-80gb");
    const CsDoc *first = collsim_json("simulate llama3-8b --topology dgx-h100 --set model=shape.json --set "
                                      "model.layers=2 --set topology.gpu=gpu.yaml --set simulation.interference=false");
    ck_assert(!g_remove("shape.json") && !g_remove("gpu.yaml"));
    ck_assert_str_eq(text_at(collsim_json("repeat last"), "results.0.step_time_us"),
                     text_at(first, "results.0.step_time_us"));
}
END_TEST

void scenario_tests(Suite *suite)
{
    add_unit_tests(suite, a_run_is_repeated_without_the_files_that_its_settings_named);
}
