description: Two-socket PCIe server
gpu: l40s
nodes: 1
node:
  gpus: 8
  interconnect: pcie
  sockets: 2
  gpus_per_switch: 4
network:
  kind: roce
  nics: 1
  nic_bandwidth: 100 Gb/s
