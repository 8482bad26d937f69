# Written by scripts/refit-collectives.sh. fitted-priors.yaml says what each parameter means.
parameters:
  launch_us: 6.171
  protocol_launch_us: {ll: 0.1133, ll128: 5.997, simple: 1.592}
  latency_scale: {volta: 1.341, ampere: 1.292, hopper: 0.7628, blackwell: 1.178}
  nvlink_hop_us: {ll: 1.002, ll128: 1.955, simple: 3.041}
  pcie_hop_us: {ll: 1.239, ll128: 2.183, simple: 8.104}
  fabric_hop_us: {infiniband: 4.793, roce: 5.422, efa: 31.15, slingshot: 7.425, tcpx: 96.59, tcpxo: 54.67, tcp: 60}
  simple_trips: 2.364
  proxy_hop_us: {ll: 0.8937, ll128: 4.775, simple: 26.53}
  nvls_us: 18.18
  p2p_launch_us: 1.533
  p2p_peer_us: 0.3333
  chain_exposure: {ll: 0.09914, ll128: 0.2144, simple: 0.478}
  nvlink_share: {volta: 0.8924, ampere: 0.7614, hopper: 0.8089, blackwell: 0.8}
  nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.7142, blackwell: 0.6313}
  pcie_share: 0.6919
  pcie_duplex_share: {up_to_gen3: 0.2982, from_gen4: 0.7384}
  pcie_crowd_share: 0.7514
  fabric_share: {infiniband: 0.9696, roce: 0.9674, efa: 0.8535, slingshot: 0.7795, tcpx: 0.5363, tcpxo: 0.9644, tcp: 0.4}
  network_tree_share: 0.9808
  network_p2p_share: 0.8937
  congestion: 0.01237
  nvls_congestion: 0.09195
  link_norm: 8.262
  channel_gb_per_s: {ll: 8.86, ll128: 15.43, simple: 27.05}
  network_channel_gb_per_s: {ll: 1.749, ll128: 14.8, simple: 20.06}
  p2p_channel_gb_per_s: 20.14
  p2p_network_channel_gb_per_s: 13.25
  nvlink_ramp_us: {ll: 1.924, ll128: 16.26, simple: 8.541}
  nvls_ramp_us: 16.03
  pcie_ramp_us: 0.06584
  ring_ramp_hops: {ll: 0.6952, ll128: 0.7982, simple: 0.08337}
  chain_ramp_scale: 4.461
  tree_ramp_hops: {ll: 0.3889, ll128: 20.6, simple: 0.6547}
  local_onset_us: 0.6949
  network_onset_us: 55.94
  shot_launch_us: 2.963
  shot_barrier_us: 0.634
  shot_share: 0.5682

# Measured over predicted time on clusters left out of the fit: the 10th and 90th percentiles.
# Large calls are those from 16 MiB.
ranges:
  nvlink: {small: [0.78, 1.99], large: [0.89, 1.19]}
  pcie: {small: [0.68, 1.74], large: [0.76, 1.82]}
  infiniband_roce: {small: [0.63, 1.61], large: [0.86, 2.42]}
  other_fabrics: {small: [0.65, 4.26], large: [0.82, 1.38]}

# The most that the measurements cover.
measured:
  compute_capabilities: [70, 75, 80, 89, 90, 100, 103, 120]
  infiniband: {nodes: 360, per_gpu: 400 Gb/s}
  roce: {nodes: 2, per_gpu: 400 Gb/s}
  efa: {nodes: 2, per_gpu: 400 Gb/s}
  slingshot: {nodes: 512, per_gpu: 200 Gb/s}
  tcpx: {nodes: 2, per_gpu: 200 Gb/s}
  tcpxo: {nodes: 2, per_gpu: 200 Gb/s}
