description: DGX H100, or any HGX H100 with a NIC for each GPU
gpu: h100-sxm
nodes: 1
node:
  gpus: 8
  interconnect: nvswitch
network:
  kind: infiniband
  nics: 8
  nic_bandwidth: 400 Gb/s
