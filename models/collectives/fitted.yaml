parameters:
  chain_exposure: 0.3
  channel_gb_per_s:
    ll: 5
    ll128: 15
    simple: 25
  channel_scale:
    ampere: 1
    blackwell: 1
    hopper: 1
    volta: 1
  congestion: 0.03
  fabric_hop_us:
    efa: 18
    infiniband: 4
    roce: 6
    slingshot: 4
    tcp: 60
    tcpx: 40
    tcpxo: 25
  fabric_share:
    efa: 0.93
    infiniband: 0.93
    roce: 0.93
    slingshot: 0.93
    tcp: 0.4
    tcpx: 0.7
    tcpxo: 0.93
  hop_scale:
    ampere: 1
    blackwell: 1
    hopper: 1
    volta: 1
  launch_us:
    ampere: 7
    blackwell: 7
    hopper: 7
    volta: 7
  network_ll_share: 0.4
  network_p2p_share: 0.9
  network_tree_share: 0.92
  nvlink_hop_us:
    ll: 0.7
    ll128: 1.5
    simple: 3
  nvlink_ramp_us:
    ll: 0.5
    ll128: 3
    simple: 8
  nvlink_share:
    ampere: 0.8
    blackwell: 0.8
    hopper: 0.8
    volta: 0.8
  nvls_ramp_us: 8
  nvls_share:
    ampere: 0.65
    blackwell: 0.65
    hopper: 0.65
    volta: 0.65
  nvls_us: 20
  p2p_channel_gb_per_s: 20
  p2p_launch_us: 1.5
  p2p_network_channel_gb_per_s: 14
  p2p_peer_us: 0.4
  pcie_hop_us:
    ll: 1.2
    ll128: 2.5
    simple: 5.5
  pcie_ramp_us: 0.5
  pcie_share: 0.55
  protocol_launch_us:
    ll: 0.1
    ll128: 5
    simple: 5
  proxy_hop_us:
    ll: 1
    ll128: 3
    simple: 8
  ring_ramp_hops: 1
  shot_barrier_us: 0.5
  shot_launch_us: 4
  shot_share: 0.65
  socket_share: 0.8
  tree_ramp_hops: 4
ranges:
  infiniband_roce:
    large:
    - 1
    - 1
    small:
    - 1
    - 1
  nvlink:
    large:
    - 1
    - 1
    small:
    - 1
    - 1
  other_fabrics:
    large:
    - 1
    - 1
    small:
    - 1
    - 1
  pcie:
    large:
    - 1
    - 1
    small:
    - 1
    - 1
