# Every figure is from these tables. Rates are dense peaks, and links count one direction.
#   https://github.com/alibaba/InferSim/blob/f2293dab6d/hardware/gpu.py
#   https://github.com/deepseek-ai/profile-data/blob/449602428a/train.json
# The link count is derived, as 200 / 25. The PCIe generation and the fp32 and tf32 rates are taken from the H100.
name: h800
compute_capability: 9.0
sms: 132
memory: 84943110144  # as the device reports it; sold as 80 GB
memory_bandwidth: 3430 GB/s
flops: {fp32: 67 TFLOP/s, tf32: 494.5 TFLOP/s, fp16: 989 TFLOP/s, fp8: 1979 TFLOP/s}
nvlink: {links: 8, bandwidth: 200 GB/s}
pcie_gen: 5
