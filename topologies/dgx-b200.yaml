description: DGX B200, or any HGX B200 with a NIC for each GPU
gpu: b200
nodes: 1
node:
  gpus: 8
  interconnect: nvswitch
network:
  kind: infiniband
  nics: 8
  nic_bandwidth: 400 Gb/s
