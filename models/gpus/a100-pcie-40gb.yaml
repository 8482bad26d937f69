# The SXM part without NVLink. Both forms have the same arithmetic rates:
#   https://github.com/Lightning-AI/pytorch-lightning/blob/0099032b35/src/lightning/fabric/utilities/throughput.py
extends: a100-sxm-40gb
name: a100-pcie-40gb
nvlink: null
watts: 250  # as commonly quoted
