# The SXM part at lower clocks, without NVLink. Arithmetic rates:
#   https://github.com/Lightning-AI/pytorch-lightning/blob/0099032b35/src/lightning/fabric/utilities/throughput.py
extends: v100-sxm-32gb
name: v100-pcie-32gb
flops: {fp32: 14 TFLOP/s, fp16: 112 TFLOP/s}
nvlink: null
