description: GB200 NVL72 rack of 18 trays
gpu: gb200
nodes: 18
nvlink_domain: 18
node:
  gpus: 4
  interconnect: nvswitch
  cpu: arm
network:
  kind: infiniband
  nics: 4
  nic_bandwidth: 400 Gb/s
