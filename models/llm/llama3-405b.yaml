# The shape is that of "The Llama 3 Herd of Models" (arXiv:2407.21783), with the released vocabulary.
# The layout is ours: dp takes the GPUs that are left over, and the global batch grows with it.
kind: llm
description: Llama 3 405B on any multiple of 128 GPUs
model:
  layers: 126
  hidden: 16384
  heads: 128
  kv_heads: 8
  head_dim: 128
  ffn: 53248
  gated_mlp: true
  vocab: 128256
batch: {micro: 1, accumulation: 16, sequence: 8192}
parallel: {tp: 8, pp: 16, virtual_stages: 8, pipeline: interleaved, sequence_parallel: true, sharding: zero1}
runtime: {attention: cudnn, tp_overlap: true, recompute: selective}
