/* The four blocks that a transformer repeats, as one rank runs them on one micro-batch. */
#pragma once

#include "workload/llm/tape.h"

typedef enum { CS_BLOCK_EMBEDDING, CS_BLOCK_DENSE, CS_BLOCK_MIXTURE, CS_BLOCK_LOSS, CS_BLOCK_KINDS } CsBlockKind;

typedef struct {
    CsGraph *graph; /* NULL if the model has no such block */
    gint64 parameters[CS_WEIGHT_KINDS];
} CsLlmBlock;

CsLlmBlock cs_llm_block_new(CsBlockKind kind, const CsLlmSpec *spec, const CsLlmMesh *mesh, const CsGraph *whole);

/* A micro-batch's tokens on one rank, and the activation between two layers. */
CsType cs_llm_block_tokens(const CsLlmSpec *spec);
CsType cs_llm_block_activation(const CsLlmSpec *spec);
