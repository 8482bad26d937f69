# The shape is that of "Language Models are Few-Shot Learners" (arXiv:2005.14165), with Megatron's padded vocabulary.
# The layout is ours: dp takes the GPUs that are left over, and the global batch grows with it.
kind: llm
description: GPT-3 175B on any multiple of 64 GPUs
model:
  layers: 96
  hidden: 12288
  heads: 96
  ffn: 49152
  vocab: 51200
  tied_embeddings: true
batch: {micro: 1, accumulation: 32, sequence: 2048}
parallel: {tp: 8, pp: 8, virtual_stages: 6, pipeline: interleaved, sequence_parallel: true, sharding: zero1}
runtime: {attention: cudnn, tp_overlap: true}
