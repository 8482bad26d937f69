#include "base/yaml.h"
#include "support.h"
#include "workload/llm/hub_config.h"

/* What was read for each "key=value" of `wanted`, in the same form; or the error. */
static const char *shape_of(const char *config, const char *wanted)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CsDoc) doc = cs_yaml_parse(config, "config.json", NULL);
    g_autoptr(CsDoc) model = cs_hub_config_convert(doc, &error);
    g_auto(GStrv) pairs = g_strsplit(wanted, " ", -1);
    const char *found = "";
    for (char **pair = pairs; model && *pair; pair++) {
        const char *key = format("%.*s", (int)strcspn(*pair, "="), *pair);
        found = format("%s%s%s=%s", found, *found ? " " : "", key, at(model, key) ? text_at(model, key) : "");
    }
    return model ? found : format("%s", error->message);
}

#define USUAL "num_hidden_layers: 4, hidden_size: 1024, num_attention_heads: 16, vocab_size: 1000"

START_TEST(each_family_gets_the_shape_that_its_code_builds)
{
    static const char *const cases[][2] = {
        {"{model_type: falcon, " USUAL ", multi_query: true, num_kv_heads: 16, alibi: false}",
         "kv_heads=1 rope=true gated_mlp=false tied_embeddings=true"},
        {"{model_type: falcon, " USUAL ", multi_query: true, num_kv_heads: 8, new_decoder_architecture: true}",
         "kv_heads=8"},
        {"{model_type: falcon, " USUAL ", multi_query: false, alibi: true}", "kv_heads= rope=false"},
        {"{model_type: RefinedWeb, " USUAL ", n_head_kv: 8}", "kv_heads=8"},
        {"{model_type: gemma3, text_config: {model_type: gemma3_text, hidden_size: 2560, num_hidden_layers: 34}}",
         "heads=8 kv_heads=4 head_dim=256 vocab=262208 gated_mlp=true norm=rms tied_embeddings=true"},
        {"{model_type: gemma3_text, " USUAL ", layer_types: [sliding_attention, full_attention]}",
         "heads=16 vocab=1000"},
        {"{model_type: qwen, " USUAL ", intermediate_size: 22016}", "ffn=11008 gated_mlp=true"},
        {"{model_type: qwen2_moe, " USUAL
         ", num_experts: 60, shared_expert_intermediate_size: 5632, mlp_only_layers: []}",
         "experts=60 shared_expert_ffn=5632"},
        {"{model_type: dbrx, " USUAL
         ", attn_config: {kv_n_heads: 8}, ffn_config: {ffn_hidden_size: 99, moe_num_experts: 16, moe_top_k: 4}}",
         "kv_heads=8 ffn=99 experts=16 top_k=4 gated_mlp=true"},
        {"{model_type: llama4_text, " USUAL
         ", intermediate_size: 8192, intermediate_size_mlp: 16384, num_local_experts: 16}",
         "ffn=16384 moe_ffn=8192 shared_expert_ffn=8192"},
        {"{model_type: mpt, " USUAL ", expansion_ratio: 2.5}", "ffn=2560"},
        {"{model_type: chatglm, " USUAL ", multi_query_group_num: 2, kv_channels: 128}",
         "kv_heads=2 head_dim=128 gated_mlp=true"},
        {"{model_type: bloom, n_embed: 1024, n_layer: 4, n_head: 16, vocab_size: 9}", "hidden=1024 rope=false"},
        {"{" USUAL ", rms_norm_eps: 1e-5, hidden_act: relu2}", "gated_mlp=false norm=rms"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        ck_assert_str_eq(shape_of(cases[i][0], cases[i][1]), cases[i][1]);
}
END_TEST

START_TEST(what_is_not_modelled_does_not_pass_for_a_plain_transformer)
{
    static const char *const cases[][2] = {
        {"mamba_d_state: 16", "softmax attention"},
        {"layer_types: [linear_attention, full_attention]", "softmax attention"},
        {"moe_num_experts: 64", "experts cannot be read"},
        {"num_experts: [16, 16]", "experts cannot be read"},
        {"num_experts: 8, mlp_only_layers: [1]", "alternate"},
        {"num_experts: 8, moe_layer_freq: [0, 1]", "alternate"},
        {"num_experts: 8, decoder_sparse_step: 2", "alternate"},
        {"is_encoder_decoder: true", "decoder models"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(shape_of(format("{" USUAL ", %s}", cases[i][0]), ""), cases[i][1]);
}
END_TEST

void hub_config_tests(Suite *suite)
{
    add_unit_tests(suite, each_family_gets_the_shape_that_its_code_builds,
                   what_is_not_modelled_does_not_pass_for_a_plain_transformer);
}
