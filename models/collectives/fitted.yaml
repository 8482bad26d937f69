# Written by scripts/refit-collectives.sh. fitted-priors.yaml says what each parameter means.
parameters:
  launch_us: 6.294
  protocol_launch_us: {ll: 0.1079, ll128: 8.515, simple: 2.277}
  latency_scale: {volta: 1.25, ampere: 1.268, hopper: 0.7785, blackwell: 1.206}
  nvlink_hop_us: {ll: 0.8966, ll128: 1.046, simple: 3.422}
  pcie_hop_us: {ll: 1.824, ll128: 3.493, simple: 8.295}
  fabric_hop_us: {infiniband: 4.698, roce: 5.461, efa: 29.45, slingshot: 5.936, tcpx: 143.1, tcpxo: 43.15, tcp: 60}
  simple_trips: 2.289
  proxy_hop_us: {ll: 0.5201, ll128: 10.7, simple: 28.93}
  nvls_us: 14.72
  p2p_launch_us: 1.013
  p2p_peer_us: 0.3773
  chain_exposure: {ll: 0.05396, ll128: 0.2294, simple: 0.345}
  nvlink_share: {volta: 0.9117, ampere: 0.7709, hopper: 0.8473, blackwell: 0.9183}
  nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.7277, blackwell: 0.6337}
  own_part_step: 0.3102
  pcie_share: 0.7006
  pcie_duplex_share: {up_to_gen3: 0.2915, from_gen4: 0.7172}
  pcie_crowd_share: 0.7707
  fabric_share: {infiniband: 0.9765, roce: 0.9764, efa: 0.7625, slingshot: 0.7652, tcpx: 0.7, tcpxo: 0.9656, tcp: 0.4}
  network_tree_share: 0.9879
  network_p2p_share: 0.8828
  congestion: 0.009595
  nvls_congestion: 0.09291
  link_norm: 8.915
  channel_gb_per_s: {ll: 10.09, ll128: 18.26, simple: 27.68}
  channel_norm: 3.575
  network_channel_gb_per_s: {ll: 2.477, ll128: 22.33, simple: 43.97}
  p2p_channel_gb_per_s: 21.45
  p2p_network_channel_gb_per_s: 12.73
  channel_latency_power: 0.5571
  tree_forward_gb_per_s: 2.126
  nvlink_ramp_us: {ll: 0.9121, ll128: 1.391, simple: 6.145}
  ll128_ring_ramp_us: {volta: 20.57, ampere: 67.04, hopper: 2.207, blackwell: 99.24}
  nvls_ramp_us: 17.22
  pcie_ramp_us: 0.03577
  ring_ramp_hops: {ll: 0.09286, ll128: 0.9143, simple: 0.04834}
  chain_ramp_scale: 7.896
  tree_ramp_hops: {ll: 0.5478, ll128: 10.85, simple: 0.6265}
  local_onset_us: 0.4065
  network_onset_us: 73.36
  shot_launch_us: 2.795
  shot_barrier_us: 0.7334
  shot_share: 0.5629

# Measured over predicted time on clusters left out of the fit: the 10th and 90th percentiles.
# Large calls are those from 16 MiB.
ranges:
  nvlink: {small: [0.89, 2.11], large: [0.91, 1.16]}
  pcie: {small: [0.81, 1.57], large: [0.76, 1.77]}
  infiniband_roce: {small: [0.77, 1.57], large: [0.86, 2.42]}
  other_fabrics: {small: [0.80, 4.31], large: [0.78, 1.38]}

# The most that the measurements cover.
measured:
  compute_capabilities: [70, 75, 80, 89, 90, 100, 103, 120]
  infiniband: {nodes: 360, per_gpu: 400 Gb/s}
  roce: {nodes: 2, per_gpu: 400 Gb/s}
  efa: {nodes: 2, per_gpu: 400 Gb/s}
  slingshot: {nodes: 512, per_gpu: 200 Gb/s}
  tcpx: {nodes: 2, per_gpu: 200 Gb/s}
  tcpxo: {nodes: 2, per_gpu: 200 Gb/s}
