#include "workload/llm/model.h"

/* Far above any model, and low enough that no product of two widths overflows. */
enum { MOST_LAYERS = 4096, MOST_HEADS = 1 << 12, MOST_WIDTH = 1 << 22, MOST_EXPERTS = 1 << 16 };

static void read_experts(CsLlmModel *model, CsFields *fields)
{
    model->experts = cs_fields_int(fields, "experts", 0, 0, MOST_EXPERTS);
    if (model->experts)
        cs_fields_require(fields, "top_k", NULL);
    model->top_k =
        cs_fields_int(fields, "top_k", 0, model->experts > 0, model->experts ? model->experts : MOST_EXPERTS);
    model->moe_ffn = cs_fields_int(fields, "moe_ffn", model->ffn, model->experts > 0, MOST_WIDTH);
    model->shared_expert_ffn = cs_fields_int(fields, "shared_expert_ffn", 0, 0, MOST_WIDTH);
    model->dense_layers = MIN(model->layers, cs_fields_int(fields, "dense_layers", 0, 0, MOST_LAYERS));
    if (!model->experts && model->top_k)
        cs_fields_reject(fields, "top_k", "needs model.experts");
    if (!model->experts)
        model->dense_layers = model->layers;
}

static void read_latents(CsLlmModel *model, CsFields *root)
{
    CsFields *fields = cs_fields_map(root, "mla");
    if (cs_fields_doc(root, "mla"))
        cs_fields_require(fields, "kv_lora", "qk_nope", "qk_rope", "v", NULL);
    model->mla.q_lora = cs_fields_int(fields, "q_lora", 0, 0, MOST_WIDTH);
    model->mla.kv_lora = cs_fields_int(fields, "kv_lora", 0, 1, MOST_WIDTH);
    model->mla.qk_nope = cs_fields_int(fields, "qk_nope", 0, 1, MOST_HEADS);
    model->mla.qk_rope = cs_fields_int(fields, "qk_rope", 0, 0, MOST_HEADS);
    model->mla.v = cs_fields_int(fields, "v", 0, 1, MOST_HEADS);
    if (model->mla.kv_lora)
        model->kv_heads = model->heads;
}

void cs_llm_model_read(CsLlmModel *model, CsFields *fields)
{
    static const char *const norms[] = {"layer", "rms", NULL};
    cs_fields_require(fields, "layers", "hidden", "heads", "vocab", NULL);
    model->layers = cs_fields_int(fields, "layers", 1, 1, MOST_LAYERS);
    model->hidden = cs_fields_int(fields, "hidden", 1, 1, MOST_WIDTH / 4);
    model->heads = cs_fields_int(fields, "heads", 1, 1, MOST_HEADS);
    model->kv_heads = cs_fields_int(fields, "kv_heads", model->heads, 1, MOST_HEADS);
    model->head_dim = cs_fields_int(fields, "head_dim", MAX(1, model->hidden / model->heads), 1, MOST_HEADS);
    model->ffn = cs_fields_int(fields, "ffn", 4 * model->hidden, 1, MOST_WIDTH);
    model->vocab = cs_fields_int(fields, "vocab", 1, 1, MOST_WIDTH);
    model->gated_mlp = cs_fields_bool(fields, "gated_mlp", FALSE);
    model->tied_embeddings = cs_fields_bool(fields, "tied_embeddings", FALSE);
    /* Gated models follow Llama in these, and the others GPT. */
    model->rms_norm = cs_fields_choice(fields, "norm", norms, model->gated_mlp);
    model->rope = cs_fields_bool(fields, "rope", model->gated_mlp);
    read_experts(model, fields);
    read_latents(model, fields);
    if (model->heads % model->kv_heads)
        cs_fields_reject(fields, "kv_heads", "%d does not divide the %d heads", model->kv_heads, model->heads);
}

int cs_llm_model_key_width(const CsLlmModel *model)
{
    return model->mla.kv_lora ? model->mla.qk_nope + model->mla.qk_rope : model->head_dim;
}

int cs_llm_model_value_width(const CsLlmModel *model)
{
    return model->mla.kv_lora ? model->mla.v : model->head_dim;
}

double cs_llm_model_token_flops(const CsLlmModel *model, int sequence)
{
    double hidden = model->hidden, heads = model->heads, matrices = model->gated_mlp ? 3 : 2;
    double key = cs_llm_model_key_width(model), value = cs_llm_model_value_width(model);
    double queries = model->mla.q_lora ? model->mla.q_lora * (hidden + heads * key) : hidden * heads * key;
    double keys = model->mla.kv_lora ? hidden * (model->mla.kv_lora + model->mla.qk_rope) +
                                           model->mla.kv_lora * heads * (model->mla.qk_nope + value)
                                     : hidden * model->kv_heads * (key + value);
    double mixture =
        hidden * (model->experts + matrices * ((double)model->top_k * model->moe_ffn + model->shared_expert_ffn));
    double active = model->layers * (queries + keys + heads * value * hidden) +
                    model->dense_layers * matrices * hidden * model->ffn +
                    (model->layers - model->dense_layers) * mixture + hidden * model->vocab;
    return 6 * active + 3.0 * model->layers * heads * (key + value) * sequence;
}
