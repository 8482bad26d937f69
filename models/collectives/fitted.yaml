# Written by scripts/refit-collectives.sh. fitted-priors.yaml says what each parameter means.
parameters:
  launch_us: 4.907
  protocol_launch_us: {ll: 0.4037, ll128: 6.602, simple: 0.894}
  latency_scale: {volta: 1.398, ampere: 1.493, hopper: 0.9179, blackwell: 1.43}
  nvlink_hop_us: {ll: 0.7697, ll128: 1.499, simple: 3.17}
  pcie_hop_us: {ll: 1.301, ll128: 2.292, simple: 9.69}
  fabric_hop_us: {infiniband: 4.685, roce: 5.542, efa: 30.23, slingshot: 5.905, tcpx: 147.8, tcpxo: 42.37, tcp: 60}
  simple_trips: 2.187
  proxy_hop_us: {ll: 0.5771, ll128: 5.182, simple: 29.11}
  nvls_us: 14.24
  p2p_launch_us: 1.114
  p2p_peer_us: 0.3853
  chain_exposure: {ll: 0.05355, ll128: 0.2617, simple: 0.4774}
  nvlink_share: {volta: 0.9037, ampere: 0.7652, hopper: 0.8235, blackwell: 0.8418}
  nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.7262, blackwell: 0.6328}
  own_part_step: 0.2944
  pcie_share: 0.6964
  pcie_duplex_share: {up_to_gen3: 0.2926, from_gen4: 0.7326}
  pcie_crowd_share: 0.753
  fabric_share: {infiniband: 0.9747, roce: 0.9762, efa: 0.752, slingshot: 0.7641, tcpx: 0.7, tcpxo: 0.9648, tcp: 0.4}
  network_tree_share: 0.9886
  network_p2p_share: 0.8847
  congestion: 0.008839
  nvls_congestion: 0.09297
  link_norm: 11.51
  channel_gb_per_s: {ll: 11.12, ll128: 12.39, simple: 21.18}
  network_channel_gb_per_s: {ll: 2.494, ll128: 24.04, simple: 43.88}
  p2p_channel_gb_per_s: 20.04
  p2p_network_channel_gb_per_s: 12.71
  channel_latency_power: 0.5526
  tree_forward_gb_per_s: 2.131
  nvlink_ramp_us: {ll: 0.9867, ll128: 22.68, simple: 5.262}
  nvls_ramp_us: 14.27
  pcie_ramp_us: 0.0323
  ring_ramp_hops: {ll: 0.09115, ll128: 1.263, simple: 0.05042}
  chain_ramp_scale: 6.747
  tree_ramp_hops: {ll: 0.6272, ll128: 19.44, simple: 0.6974}
  local_onset_us: 0.5611
  network_onset_us: 65.37
  shot_launch_us: 2.38
  shot_barrier_us: 0.6049
  shot_share: 0.5608

# Measured over predicted time on clusters left out of the fit: the 10th and 90th percentiles.
# Large calls are those from 16 MiB.
ranges:
  nvlink: {small: [0.89, 2.08], large: [0.91, 1.16]}
  pcie: {small: [0.72, 1.75], large: [0.76, 1.82]}
  infiniband_roce: {small: [0.75, 1.64], large: [0.85, 2.43]}
  other_fabrics: {small: [0.79, 4.28], large: [0.78, 1.38]}

# The most that the measurements cover.
measured:
  compute_capabilities: [70, 75, 80, 89, 90, 100, 103, 120]
  infiniband: {nodes: 360, per_gpu: 400 Gb/s}
  roce: {nodes: 2, per_gpu: 400 Gb/s}
  efa: {nodes: 2, per_gpu: 400 Gb/s}
  slingshot: {nodes: 512, per_gpu: 200 Gb/s}
  tcpx: {nodes: 2, per_gpu: 200 Gb/s}
  tcpxo: {nodes: 2, per_gpu: 200 Gb/s}
