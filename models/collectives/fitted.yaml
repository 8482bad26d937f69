# Written by scripts/refit-collectives.sh. fitted-priors.yaml says what each parameter means.
parameters:
  launch_us: 6.182
  protocol_launch_us: {ll: 0.1141, ll128: 6.006, simple: 1.565}
  latency_scale: {volta: 1.338, ampere: 1.291, hopper: 0.7597, blackwell: 1.176}
  nvlink_hop_us: {ll: 1.007, ll128: 1.956, simple: 3.054}
  pcie_hop_us: {ll: 1.239, ll128: 2.178, simple: 8.113}
  fabric_hop_us: {infiniband: 4.794, roce: 5.434, efa: 31.11, slingshot: 7.431, tcpx: 95.91, tcpxo: 54.54, tcp: 60}
  simple_trips: 2.324
  proxy_hop_us: {ll: 0.8922, ll128: 4.894, simple: 26.65}
  nvls_us: 14.58
  p2p_launch_us: 1.528
  p2p_peer_us: 0.3346
  chain_exposure: {ll: 0.09915, ll128: 0.2141, simple: 0.4781}
  nvlink_share: {volta: 0.8924, ampere: 0.7617, hopper: 0.8089, blackwell: 0.7999}
  nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.7224, blackwell: 0.6228}
  pcie_share: 0.6919
  pcie_duplex_share: {up_to_gen3: 0.2982, from_gen4: 0.7384}
  pcie_crowd_share: 0.7514
  fabric_share: {infiniband: 0.9691, roce: 0.9669, efa: 0.8499, slingshot: 0.7798, tcpx: 0.5363, tcpxo: 0.9644, tcp: 0.4}
  network_tree_share: 0.9804
  network_p2p_share: 0.8944
  congestion: 0.01268
  link_norm: 8.599
  channel_gb_per_s: {ll: 8.978, ll128: 15.77, simple: 27.77}
  network_channel_gb_per_s: {ll: 1.75, ll128: 14.27, simple: 20.1}
  p2p_channel_gb_per_s: 20.14
  p2p_network_channel_gb_per_s: 13.25
  nvlink_ramp_us: {ll: 1.951, ll128: 16.34, simple: 8.574}
  nvls_ramp_us: 21.79
  pcie_ramp_us: 0.06589
  ring_ramp_hops: {ll: 0.7292, ll128: 0.8004, simple: 0.08523}
  chain_ramp_scale: 4.409
  tree_ramp_hops: {ll: 0.397, ll128: 20.6, simple: 0.653}
  local_onset_us: 0.7189
  network_onset_us: 59.5
  shot_launch_us: 2.984
  shot_barrier_us: 0.6197
  shot_share: 0.566

# Measured over predicted time on clusters left out of the fit: the 10th and 90th percentiles.
# Large calls are those from 16 MiB.
ranges:
  nvlink: {small: [0.79, 2.00], large: [0.86, 1.22]}
  pcie: {small: [0.68, 1.74], large: [0.76, 1.82]}
  infiniband_roce: {small: [0.63, 1.61], large: [0.84, 2.63]}
  other_fabrics: {small: [0.65, 4.27], large: [0.82, 1.38]}

# The most that the measurements cover.
measured:
  compute_capabilities: [70, 75, 80, 89, 90, 100, 103, 120]
  infiniband: {nodes: 360, per_gpu: 400 Gb/s}
  roce: {nodes: 2, per_gpu: 400 Gb/s}
  efa: {nodes: 2, per_gpu: 400 Gb/s}
  slingshot: {nodes: 512, per_gpu: 200 Gb/s}
  tcpx: {nodes: 2, per_gpu: 200 Gb/s}
  tcpxo: {nodes: 2, per_gpu: 200 Gb/s}
