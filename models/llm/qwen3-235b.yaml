# The shape is that of "Qwen3 Technical Report" (arXiv:2505.09388).
# The layout is ours: dp takes the GPUs that are left over, and the global batch grows with it.
kind: llm
description: Qwen3-235B-A22B on any multiple of 128 GPUs
model:
  layers: 94
  hidden: 4096
  heads: 64
  kv_heads: 4
  head_dim: 128
  ffn: 12288
  gated_mlp: true
  vocab: 151936
  experts: 128
  top_k: 8
  moe_ffn: 1536
batch: {micro: 1, accumulation: 32, sequence: 4096}
parallel: {tp: 2, pp: 16, virtual_stages: 3, pipeline: interleaved, ep: 8, sequence_parallel: true, sharding: zero1}
runtime: {attention: cudnn, recompute: selective}
