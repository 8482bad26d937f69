# The shape is that of "DeepSeek-V3 Technical Report" (arXiv:2412.19437).
# The layout is ours: dp takes the GPUs that are left over, and the global batch grows with it.
kind: llm
description: DeepSeek-V3 on any multiple of 1,024 GPUs, without multi-token prediction
model:
  layers: 61
  hidden: 7168
  heads: 128
  ffn: 18432
  gated_mlp: true
  vocab: 129280
  experts: 256
  top_k: 8
  moe_ffn: 2048
  shared_expert_ffn: 2048
  dense_layers: 3
  mla: {q_lora: 1536, kv_lora: 512, qk_nope: 128, qk_rope: 64, v: 128}
batch: {micro: 1, accumulation: 32, sequence: 4096}
parallel: {tp: 2, pp: 16, ep: 64, sequence_parallel: true, sharding: zero1}
runtime: {attention: cudnn, precision: fp8, recompute: selective}
