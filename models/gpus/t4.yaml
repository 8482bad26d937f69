# [1] https://github.com/Lightning-AI/pytorch-lightning/blob/0099032b35/src/lightning/fabric/utilities/throughput.py
# The other figures are those commonly quoted for the card, and were not checked against NVIDIA's data sheet.
name: t4
compute_capability: 7.5
sms: 40
memory: 16 GB
memory_bandwidth: 320 GB/s
flops: {fp32: 8.1 TFLOP/s, fp16: 65 TFLOP/s}  # [1]
pcie_gen: 3
