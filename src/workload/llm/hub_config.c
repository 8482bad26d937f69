#include "workload/llm/hub_config.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/units.h"

enum { MOST_SPELLINGS = 5 };

/* Our key, whether a model must have it, and what model families call it. */
static const struct {
    const char *key;
    gboolean needed;
    const char *theirs[MOST_SPELLINGS];
} keys[] = {
    {"layers", TRUE, {"num_hidden_layers", "n_layer", "n_layers", "num_layers"}},
    {"hidden", TRUE, {"hidden_size", "n_embd", "d_model"}},
    {"heads", TRUE, {"num_attention_heads", "n_head", "n_heads", "num_heads"}},
    {"vocab", TRUE, {"vocab_size"}},
    {"kv_heads", FALSE, {"num_key_value_heads", "num_kv_heads"}},
    {"head_dim", FALSE, {"head_dim"}},
    {"ffn", FALSE, {"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}},
    {"experts", FALSE, {"num_local_experts", "n_routed_experts", "num_experts"}},
    {"top_k", FALSE, {"num_experts_per_tok"}},
    {"moe_ffn", FALSE, {"moe_intermediate_size"}},
    {"shared_expert_ffn", FALSE, {"shared_expert_intermediate_size"}},
    {"dense_layers", FALSE, {"first_k_dense_replace"}},
    {"mla.q_lora", FALSE, {"q_lora_rank"}},
    {"mla.kv_lora", FALSE, {"kv_lora_rank"}},
    {"mla.qk_nope", FALSE, {"qk_nope_head_dim"}},
    {"mla.qk_rope", FALSE, {"qk_rope_head_dim"}},
    {"mla.v", FALSE, {"v_head_dim"}},
};

static const CsDoc *scalar(const CsDoc *config, const char *key)
{
    const CsDoc *value = cs_doc_get(config, key);
    return value && value->kind == CS_DOC_SCALAR ? value : NULL;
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

/* A config does not say these outright: they follow from the family's code. */
static void add_habits(CsDoc *model, const CsDoc *outer, const CsDoc *config)
{
    static const char *const tying[] = {"gpt2",  "gpt_bigcode", "gpt_neo",     "opt",    "bloom",      "mpt", "falcon",
                                        "gemma", "gemma2",      "gemma3_text", "cohere", "starcoder2", NULL};
    const CsDoc *type = scalar(config, "model_type"), *activation = scalar(config, "hidden_act");
    const CsDoc *tied = scalar(config, "tie_word_embeddings") ? scalar(config, "tie_word_embeddings")
                                                              : scalar(outer, "tie_word_embeddings");
    gboolean rms = scalar(config, "rms_norm_eps") != NULL;
    gboolean gated = rms || (activation && (strstr(activation->text, "silu") || strstr(activation->text, "glu")));
    gboolean rope = rms || scalar(config, "rope_theta") || scalar(config, "rotary_pct") || scalar(config, "rotary_dim");
    put(model, "gated_mlp", gated ? "true" : "false");
    put(model, "norm", rms ? "rms" : "layer");
    put(model, "rope", rope ? "true" : "false");
    put(model, "tied_embeddings", tied ? tied->text : type && cs_names_find(tying, type->text) >= 0 ? "true" : "false");
    const CsDoc *one_head = scalar(config, "multi_query");
    if (one_head && !strcmp(one_head->text, "true") && !scalar(model, "kv_heads"))
        put(model, "kv_heads", "1");
}

static gboolean add_shared_experts(CsDoc *model, const CsDoc *config, GError **error)
{
    const CsDoc *count = scalar(config, "n_shared_experts"), *width = scalar(model, "moe_ffn");
    gint64 factors[2];
    for (int i = 0; i < 2 && count && width; i++)
        if (!cs_units_parse_integer((i ? width : count)->text, 0, G_MAXINT, &factors[i], error))
            return cs_doc_blame(i ? width : count, error);
    if (count && width)
        put(model, "shared_expert_ffn", cs_units_number((double)(factors[0] * factors[1])).text);
    return TRUE;
}

/* What changes a step's work and has no key of ours is refused, not passed over. */
static gboolean check_layers_alike(const CsDoc *config, GError **error)
{
    static const char *const steps[] = {"decoder_sparse_step", "moe_layer_freq", "interleave_moe_layer_step"};
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++)
        if (scalar(config, steps[i]) && strcmp(scalar(config, steps[i])->text, "1") != 0)
            return cs_doc_fail(scalar(config, steps[i]), error,
                               "dense and expert layers that alternate are not modelled; write the shape under "
                               "model:, with dense_layers");
    const CsDoc *both = scalar(config, "is_encoder_decoder");
    return !both || strcmp(both->text, "true") != 0 || cs_doc_fail(both, error, "only decoder models are modelled");
}

CsDoc *cs_hub_config_convert(const CsDoc *config, GError **error)
{
    const CsDoc *inner = language_model(config);
    g_autoptr(CsDoc) model = cs_doc_new(CS_DOC_MAP, inner->place);
    if (!check_layers_alike(inner, error))
        return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        const CsDoc *value = first_of(inner, keys[i].theirs);
        if (!value && keys[i].needed) {
            cs_doc_fail(inner, error, "the key \"%s\" is missing", keys[i].theirs[0]);
            return NULL;
        }
        if (g_str_has_prefix(keys[i].key, "mla.") && !scalar(inner, "kv_lora_rank"))
            continue;
        if (value && !cs_doc_set_path(model, keys[i].key, value, error))
            return NULL;
    }
    add_habits(model, config, inner);
    return add_shared_experts(model, inner, error) ? g_steal_pointer(&model) : NULL;
}
