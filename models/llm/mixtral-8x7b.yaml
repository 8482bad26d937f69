# The shape is that of "Mixtral of Experts" (arXiv:2401.04088).
# The layout is ours: dp takes the GPUs that are left over, and the global batch grows with it.
kind: llm
description: Mixtral 8x7B on any multiple of 32 GPUs
model:
  layers: 32
  hidden: 4096
  heads: 32
  kv_heads: 8
  head_dim: 128
  ffn: 14336
  gated_mlp: true
  vocab: 32000
  experts: 8
  top_k: 2
batch: {micro: 1, accumulation: 16, sequence: 4096}
parallel: {pp: 4, virtual_stages: 8, pipeline: interleaved, ep: 8, sharding: zero1}
runtime: {attention: cudnn}
