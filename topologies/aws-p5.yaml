description: AWS p5.48xlarge
gpu: h100-sxm
nodes: 1
node:
  gpus: 8
  interconnect: nvswitch
  cpu: amd
network:
  kind: efa
  nics: 32
  nic_bandwidth: 100 Gb/s
