description: Four GPUs in an NVLink mesh, as in Perlmutter
gpu: a100-sxm-40gb
nodes: 1
node:
  gpus: 4
  interconnect: nvlink
  cpu: amd
  sockets: 1
  nic_attach: cpu
  gpus_per_switch: 1
network:
  kind: slingshot
  nics: 4
  nic_bandwidth: 200 Gb/s
