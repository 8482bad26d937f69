description: DGX-1, with its GPUs in a cube mesh
gpu: v100-sxm-32gb
nodes: 1
node:
  gpus: 8
  interconnect: nvlink
  gpus_per_switch: 2
network:
  kind: infiniband
  nics: 4
  nic_bandwidth: 100 Gb/s
