/* The shape of a transformer. */
#pragma once

#include "base/fields.h"

typedef struct {
    int layers, hidden, heads, kv_heads, head_dim, ffn, vocab;
    gboolean gated_mlp, tied_embeddings, rms_norm, rope;
    int experts, top_k, moe_ffn, shared_expert_ffn; /* 0 in a dense model */
    int dense_layers;                               /* that come first; all of a dense model's */
    struct {
        int q_lora, kv_lora, qk_nope, qk_rope, v; /* kv_lora is 0 without latent attention */
    } mla;
} CsLlmModel;

void cs_llm_model_read(CsLlmModel *model, CsFields *fields);

/* The width of a head's queries and keys, and of its values. */
int cs_llm_model_key_width(const CsLlmModel *model);
int cs_llm_model_value_width(const CsLlmModel *model);

/* Forward and backward, without recomputation: the matrix products that a token meets, and causal attention. */
double cs_llm_model_token_flops(const CsLlmModel *model, int sequence);
