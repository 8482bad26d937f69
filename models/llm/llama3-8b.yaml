# The shape is that of "The Llama 3 Herd of Models" (arXiv:2407.21783), with the released vocabulary.
# The layout is ours: dp takes the GPUs that are left over, and the global batch grows with it.
kind: llm
description: Llama 3 8B under FSDP, from one GPU node up
model:
  layers: 32
  hidden: 4096
  heads: 32
  kv_heads: 8
  head_dim: 128
  ffn: 14336
  gated_mlp: true
  vocab: 128256
batch: {micro: 1, accumulation: 1, sequence: 8192}
parallel: {sharding: fsdp}
runtime: {attention: cudnn, fusion: compiled}
