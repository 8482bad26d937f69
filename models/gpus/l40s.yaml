# Every figure is from these tables. Rates are dense peaks, and links count one direction.
#   https://github.com/stas00/ml-engineering/blob/744d01e18b/compute/accelerator/README.md
#   https://github.com/ai-dynamo/aiconfigurator/blob/095f58a51c/aic-core/src/aiconfigurator_core/systems/l40s.yaml
# The SM count is from a published printout of device properties.
name: l40s
compute_capability: 8.9
sms: 142
memory: 48305799168  # as the device reports it; sold as 48 GB
memory_bandwidth: 864 GB/s
flops: {fp32: 91.6 TFLOP/s, tf32: 183 TFLOP/s, fp16: 362 TFLOP/s, fp8: 733 TFLOP/s}
pcie_gen: 4
watts: 350
