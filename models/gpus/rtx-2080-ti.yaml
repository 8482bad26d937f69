# [1] https://huggingface.co/datasets/NYUGPUClass/NTT_dataset_20k (device properties)
# [2] https://github.com/Lightning-AI/pytorch-lightning/blob/0099032b35/src/lightning/fabric/utilities/throughput.py
name: rtx-2080-ti
compute_capability: 7.5     # [1]
sms: 68                     # [1]
memory: 11347623936         # [1]
memory_bandwidth: 616 GB/s  # [1]
flops:
  fp32: 14.2 TFLOP/s        # [2]
  fp16: 56.9 TFLOP/s        # derived: tensor cores that add in fp32 reach a quarter of the int8 rate in [2]
pcie_gen: 3                 # as all of Turing
