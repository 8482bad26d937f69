description: DGX A100
gpu: a100-sxm-80gb
nodes: 1
node:
  gpus: 8
  interconnect: nvswitch
  cpu: amd
  gpus_per_switch: 2
network:
  kind: infiniband
  nics: 8
  nic_bandwidth: 200 Gb/s
