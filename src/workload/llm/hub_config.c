#include "workload/llm/hub_config.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/units.h"
#include "base/yaml.h"

enum { MOST_SPELLINGS = 6 };

/* Our key, whether a model must have it, and what model families call it. The first spelling that is there counts. */
static const struct {
    const char *key;
    gboolean needed;
    const char *theirs[MOST_SPELLINGS];
} keys[] = {
    {"layers", TRUE, {"num_hidden_layers", "n_layer", "n_layers", "num_layers"}},
    {"hidden", TRUE, {"hidden_size", "n_embd", "n_embed", "d_model"}},
    {"heads", TRUE, {"num_attention_heads", "n_head", "n_heads", "num_heads"}},
    {"vocab", TRUE, {"vocab_size", "padded_vocab_size"}},
    {"kv_heads",
     FALSE,
     {"num_key_value_heads", "num_kv_heads", "n_head_kv", "multi_query_group_num", "attn_config.kv_n_heads"}},
    {"head_dim", FALSE, {"head_dim", "kv_channels"}},
    {"ffn",
     FALSE,
     {"intermediate_size_mlp", "intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size",
      "ffn_config.ffn_hidden_size"}},
    {"experts", FALSE, {"num_local_experts", "n_routed_experts", "num_experts", "ffn_config.moe_num_experts"}},
    {"top_k", FALSE, {"num_experts_per_tok", "ffn_config.moe_top_k"}},
    {"moe_ffn", FALSE, {"moe_intermediate_size"}},
    {"shared_expert_ffn", FALSE, {"shared_expert_intermediate_size", "shared_intermediate_size"}},
    {"dense_layers", FALSE, {"first_k_dense_replace"}},
    {"mla.q_lora", FALSE, {"q_lora_rank"}},
    {"mla.kv_lora", FALSE, {"kv_lora_rank"}},
    {"mla.qk_nope", FALSE, {"qk_nope_head_dim"}},
    {"mla.qk_rope", FALSE, {"qk_rope_head_dim"}},
    {"mla.v", FALSE, {"v_head_dim"}},
};

enum { RMS = 1, GATED = 2, ROPE = 4, TIED = 8, HALVED_FFN = 16, SHARED_EXPERT = 32 };

/* What a family's code does and its configs need not say. */
static const struct {
    const char *types;
    guint habits;
    const char *defaults; /* where a config lists only what differs from them */
} families[] = {
    {"gpt2 gpt_bigcode gpt_neo opt bloom mpt", TIED},
    {"falcon RefinedWeb RefinedWebModel starcoder2", TIED | ROPE},
    {"cohere cohere2", TIED | GATED | ROPE},
    {"gemma gemma2", TIED | RMS},
    {"gemma3_text", TIED | RMS, "{heads: 8, kv_heads: 4, head_dim: 256, vocab: 262208}"},
    {"chatglm", RMS},
    {"dbrx", GATED | ROPE},

    {"qwen", RMS | HALVED_FFN},
    {"llama4_text", RMS | SHARED_EXPERT},
    {NULL},
};

/* `key` may lead one level down. */
static const CsDoc *scalar(const CsDoc *config, const char *key)
{
    g_auto(GStrv) steps = g_strsplit(key, ".", 2);
    const CsDoc *value = steps[1] ? cs_doc_get(cs_doc_get(config, steps[0]), steps[1]) : cs_doc_get(config, key);
    return value && value->kind == CS_DOC_SCALAR ? value : NULL;
}

static gboolean says(const CsDoc *config, const char *key, const char *text)
{
    return scalar(config, key) && cs_names_equal(scalar(config, key)->text, text);
}

static int find_family(const CsDoc *config)
{
    const CsDoc *type = scalar(config, "model_type");
    for (int i = 0;; i++) {
        g_auto(GStrv) types = families[i].types ? g_strsplit(families[i].types, " ", -1) : NULL;
        if (!types || (type && cs_names_find((const char *const *)types, type->text) >= 0))
            return i;
    }
}

static const CsDoc *first_of(const CsDoc *config, const char *const *spellings)
{
    for (int i = 0; i < MOST_SPELLINGS && spellings[i]; i++)
        if (scalar(config, spellings[i]))
            return scalar(config, spellings[i]);
    return NULL;
}

/* A model that also sees pictures keeps its language model one level down. */
static const CsDoc *language_model(const CsDoc *config)
{
    const CsDoc *inner = cs_doc_get(config, "text_config");
    return inner && inner->kind == CS_DOC_MAP ? inner : config;
}

gboolean cs_hub_config_recognises(const CsDoc *doc)
{
    return scalar(doc, "model_type") || first_of(language_model(doc), keys[0].theirs);
}

static void put(CsDoc *model, const char *key, const char *text)
{
    cs_doc_put(model, key, cs_doc_new_scalar(text, model->place));
}

static void add_habits(CsDoc *model, const CsDoc *outer, const CsDoc *config, guint habits)
{
    const CsDoc *activation =
        scalar(config, "hidden_act") ? scalar(config, "hidden_act") : scalar(config, "activation_function");
    const CsDoc *tied = scalar(scalar(config, "tie_word_embeddings") ? config : outer, "tie_word_embeddings");
    gboolean rms = habits & RMS || scalar(config, "rms_norm_eps");
    gboolean gated = habits & GATED || (rms && !says(config, "hidden_act", "relu2")) ||
                     (activation && (strstr(activation->text, "silu") || strstr(activation->text, "glu")));
    gboolean rope = habits & ROPE || rms || scalar(config, "rope_theta") ||
                    scalar(config, "rope_parameters.rope_theta") || scalar(config, "rotary_pct") ||
                    scalar(config, "rotary_dim");
    put(model, "gated_mlp", gated ? "true" : "false");
    put(model, "norm", rms ? "rms" : "layer");
    put(model, "rope", rope && !says(config, "alibi", "true") ? "true" : "false");
    put(model, "tied_embeddings", tied ? tied->text : habits & TIED ? "true" : "false");
    /* Falcon's count of key heads holds in its newer layers alone. */
    if (says(config, "multi_query", "true") && !says(config, "new_decoder_architecture", "true"))
        put(model, "kv_heads", "1");
}

/* Sets a key to a multiple of a width, if both figures are there. */
static gboolean put_product(CsDoc *model, const char *key, const CsDoc *width, const CsDoc *factor, GError **error)
{
    double figures[2];
    if (!width || !factor)
        return TRUE;
    for (int i = 0; i < 2; i++)
        if (!cs_units_parse_number((i ? factor : width)->text, &figures[i], error))
            return cs_doc_blame(i ? factor : width, error);
    put(model, key, cs_units_number(floor(figures[0] * figures[1])).text);
    return TRUE;
}

static gboolean add_widths(CsDoc *model, const CsDoc *config, guint habits, GError **error)
{
    g_autoptr(CsDoc) half = habits & HALVED_FFN ? cs_doc_new_scalar("0.5", model->place) : NULL;
    const CsDoc *width = scalar(config, "intermediate_size");
    if (habits & SHARED_EXPERT && width) {
        put(model, "moe_ffn", width->text);
        put(model, "shared_expert_ffn", width->text);
    }
    return put_product(model, "ffn", width, half, error) &&
           put_product(model, "ffn", scalar(model, "hidden"), scalar(config, "expansion_ratio"), error) &&
           put_product(model, "shared_expert_ffn", scalar(model, "moe_ffn"), scalar(config, "n_shared_experts"), error);
}

/* Layers that are not attention show as keys such as `mamba_d_state`, or in a list of the layers' types. */
static const CsDoc *find_other_layers(const CsDoc *config)
{
    const CsDoc *types = cs_doc_get(config, "layer_types");
    for (int i = 0; i < cs_doc_length(types); i++)
        if (!g_regex_match_simple("^(full|sliding|chunked)_attention$",
                                  cs_doc_at(types, i)->text ? cs_doc_at(types, i)->text : "", 0, 0))
            return types;
    for (int i = 0; i < cs_doc_length(config) && config->kind == CS_DOC_MAP; i++)
        if (g_regex_match_simple("^(mamba_|ssm_|linear_num_|conv_kernel$|block_configs$)", cs_doc_at(config, i)->key, 0,
                                 0))
            return cs_doc_at(config, i);
    return NULL;
}

/* What changes a step's work and has no key of ours is refused, not passed over. */
static gboolean check_layers_alike(const CsDoc *config, GError **error)
{
    static const char *const steps[] = {"decoder_sparse_step", "moe_layer_freq", "interleave_moe_layer_step"};
    const CsDoc *mixed =
        cs_doc_length(cs_doc_get(config, "mlp_only_layers")) ? cs_doc_get(config, "mlp_only_layers") : NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        if (cs_doc_length(cs_doc_get(config, steps[i])) || (scalar(config, steps[i]) && !says(config, steps[i], "1")))
            mixed = cs_doc_get(config, steps[i]);
    if (mixed)
        return cs_doc_fail(
            mixed, error,
            "dense and expert layers that alternate are not modelled; write the shape under model:, with dense_layers");
    const CsDoc *other = find_other_layers(config);
    if (other)
        return cs_doc_fail(other, error, "only layers of softmax attention and an MLP, all of one shape, are modelled");
    return !says(config, "is_encoder_decoder", "true") ||
           cs_doc_fail(scalar(config, "is_encoder_decoder"), error, "only decoder models are modelled");
}

/* A mixture whose spelling is new to us must not pass for a dense model. */
static gboolean check_experts_read(const CsDoc *model, const CsDoc *config, GError **error)
{
    for (int i = 0; i < cs_doc_length(config) && config->kind == CS_DOC_MAP && !scalar(model, "experts"); i++) {
        const CsDoc *item = cs_doc_at(config, i);
        if (strstr(item->key, "experts") &&
            (cs_doc_length(item) || (item->text && g_ascii_strtod(item->text, NULL) > 1)))
            return cs_doc_fail(
                item, error,
                "this family's experts cannot be read; write the shape under model:, with experts and top_k");
    }
    return TRUE;
}

CsDoc *cs_hub_config_convert(const CsDoc *config, GError **error)
{
    const CsDoc *inner = language_model(config);
    int family = find_family(inner);
    const char *defaults = families[family].defaults;
    g_autoptr(CsDoc) model =
        defaults ? cs_yaml_parse_argument(defaults, inner->place.file, error) : cs_doc_new(CS_DOC_MAP, inner->place);
    if (!model || !check_layers_alike(inner, error))
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        const CsDoc *value = first_of(inner, keys[i].theirs);
        if (!value && keys[i].needed && !scalar(model, keys[i].key)) {
            cs_doc_fail(inner, error, "the key \"%s\" is missing", keys[i].theirs[0]);
            return NULL;
        }
        if (g_str_has_prefix(keys[i].key, "mla.") && !scalar(inner, "kv_lora_rank"))
            continue;
        if (value && !cs_doc_set_path(model, keys[i].key, value, error))
            return NULL;
    }
    add_habits(model, config, inner, families[family].habits);
    return add_widths(model, inner, families[family].habits, error) && check_experts_read(model, inner, error)
               ? g_steal_pointer(&model)
               : NULL;
}
