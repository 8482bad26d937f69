# A kernel takes its launch plus the longer of its arithmetic and its memory traffic, each at a share of the GPU's
# peak. The shares are round figures set by judgement, near the medians of public timings of large kernels on A100,
# H100 and B200 (NVIDIA's aiconfigurator, Microsoft's Vidur); they are not a fit.
roofline:
  launch: 3 us
  matmul_share: 0.7
  attention_share: 0.45
  memory_share: 0.8

# A running collective takes SMs from arithmetic, and memory bandwidth from memory-bound kernels. With these figures
# an all-reduce inside an H100 node slows a GEMM 1.14 to 1.22 times and a copy up to 1.4 times. Published
# measurements: GEMMs 1.13 to 1.27 times, memory-bound kernels 1.09 to 1.61 (Feng et al., "Echo: Simulating
# Distributed Training At Scale", tables 2 and 3); compute 1.19 times on average (arXiv:2507.03114).
interference:
  sms_per_channel: 1
  memory_weight: 1   # memory bandwidth lost for each byte a second that the collective reads or writes
  most_taken: 0.5    # however many collectives run, a kernel keeps the rest of its speed
