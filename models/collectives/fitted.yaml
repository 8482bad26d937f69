# Written by scripts/refit-collectives.sh. fitted-priors.yaml says what each parameter means.
parameters:
  launch_us: 5.14
  protocol_launch_us: {ll: 0.2321, ll128: 6.378, simple: 1.029}
  latency_scale: {volta: 1.424, ampere: 1.482, hopper: 0.9165, blackwell: 1.432}
  nvlink_hop_us: {ll: 0.7607, ll128: 1.52, simple: 2.926}
  pcie_hop_us: {ll: 1.291, ll128: 2.287, simple: 9.311}
  fabric_hop_us: {infiniband: 4.71, roce: 5.393, efa: 30.18, slingshot: 5.936, tcpx: 145.7, tcpxo: 42.06, tcp: 60}
  simple_trips: 2.137
  proxy_hop_us: {ll: 0.5514, ll128: 5.105, simple: 29.7}
  nvls_us: 13.96
  p2p_launch_us: 0.8267
  p2p_peer_us: 0.3849
  chain_exposure: {ll: 0.05342, ll128: 0.2658, simple: 0.481}
  nvlink_share: {volta: 0.9039, ampere: 0.7635, hopper: 0.813, blackwell: 0.8321}
  nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.7258, blackwell: 0.6328}
  pcie_share: 0.6964
  pcie_duplex_share: {up_to_gen3: 0.2927, from_gen4: 0.7323}
  pcie_crowd_share: 0.7524
  fabric_share: {infiniband: 0.9744, roce: 0.9762, efa: 0.7489, slingshot: 0.7644, tcpx: 0.7, tcpxo: 0.9651, tcp: 0.4}
  network_tree_share: 0.988
  network_p2p_share: 0.8861
  congestion: 0.008661
  nvls_congestion: 0.09303
  link_norm: 12.39
  channel_gb_per_s: {ll: 11.2, ll128: 12.52, simple: 20.86}
  network_channel_gb_per_s: {ll: 2.49, ll128: 23.91, simple: 43.73}
  p2p_channel_gb_per_s: 20.16
  p2p_network_channel_gb_per_s: 12.75
  channel_latency_power: 0.5531
  tree_forward_gb_per_s: 2.128
  nvlink_ramp_us: {ll: 1.358, ll128: 22.87, simple: 7.567}
  nvls_ramp_us: 14.2
  pcie_ramp_us: 0.03269
  ring_ramp_hops: {ll: 0.09131, ll128: 1.282, simple: 0.05731}
  chain_ramp_scale: 6.726
  tree_ramp_hops: {ll: 0.6615, ll128: 19.51, simple: 0.7064}
  local_onset_us: 0.5895
  network_onset_us: 64.78
  shot_launch_us: 2.358
  shot_barrier_us: 0.6245
  shot_share: 0.5627

# Measured over predicted time on clusters left out of the fit: the 10th and 90th percentiles.
# Large calls are those from 16 MiB.
ranges:
  nvlink: {small: [0.89, 2.10], large: [0.89, 1.19]}
  pcie: {small: [0.72, 1.75], large: [0.76, 1.82]}
  infiniband_roce: {small: [0.75, 1.64], large: [0.85, 2.43]}
  other_fabrics: {small: [0.79, 4.27], large: [0.77, 1.38]}

# The most that the measurements cover.
measured:
  compute_capabilities: [70, 75, 80, 89, 90, 100, 103, 120]
  infiniband: {nodes: 360, per_gpu: 400 Gb/s}
  roce: {nodes: 2, per_gpu: 400 Gb/s}
  efa: {nodes: 2, per_gpu: 400 Gb/s}
  slingshot: {nodes: 512, per_gpu: 200 Gb/s}
  tcpx: {nodes: 2, per_gpu: 200 Gb/s}
  tcpxo: {nodes: 2, per_gpu: 200 Gb/s}
