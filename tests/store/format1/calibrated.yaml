description: DGX H100, or any HGX H100 with a NIC for each GPU
gpu:
  name: h100-sxm
  compute_capability: 9.0
  sms: 132
  memory: 80 GiB
  memory_bandwidth: 3350 GB/s
  flops: {fp32: 67 TFLOP/s, tf32: 494.5 TFLOP/s, fp16: 989 TFLOP/s, fp8: 1979 TFLOP/s}
  nvlink: {links: 18, bandwidth: 450 GB/s}
  pcie_gen: 5
  watts: 700
nodes: 4
node:
  gpus: 8
  interconnect: nvswitch
network:
  kind: infiniband
  nics: 8
  nic_bandwidth: 400 Gb/s

# Written by `collsim calibrate`.
calibration:
  format: 1
  hardware:
    gpu: h100-sxm
    interconnect: nvswitch
    network: infiniband
  collectives:
    parameters:
      launch_us: 6.236
      protocol_launch_us: {ll: 0.1079, ll128: 8.515, simple: 2.25}
      latency_scale: {volta: 1.25, ampere: 1.268, hopper: 0.837, blackwell: 1.206}
      nvlink_hop_us: {ll: 0.9419, ll128: 1.046, simple: 3.422}
      pcie_hop_us: {ll: 1.824, ll128: 3.493, simple: 8.295}
      fabric_hop_us: {infiniband: 4.247, roce: 5.461, efa: 29.45, slingshot: 5.936, tcpx: 143.1, tcpxo: 43.15, tcp: 60}
      simple_trips: 1.653
      proxy_hop_us: {ll: 0.5424, ll128: 10.7, simple: 14.68}
      nvls_us: 13.71
      p2p_launch_us: 1.013
      p2p_peer_us: 0.3773
      chain_exposure: {ll: 0.05396, ll128: 0.2294, simple: 0.345}
      nvlink_share: {volta: 0.9117, ampere: 0.7709, hopper: 0.8512, blackwell: 0.9183}
      nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.6636, blackwell: 0.6337}
      own_part_step: 0.3102
      pcie_share: 0.7006
      pcie_duplex_share: {up_to_gen3: 0.2915, from_gen4: 0.7172}
      pcie_crowd_share: 0.7707
      fabric_share: {infiniband: 0.7922, roce: 0.9764, efa: 0.7625, slingshot: 0.7652, tcpx: 0.7, tcpxo: 0.9656, tcp: 0.4}
      network_tree_share: 0.8015
      network_p2p_share: 0.8828
      congestion: 0.009595
      nvls_congestion: 0.09291
      link_norm: 7.566
      channel_gb_per_s: {ll: 10.13, ll128: 18.26, simple: 27.68}
      channel_norm: 3.566
      network_channel_gb_per_s: {ll: 2.982, ll128: 22.33, simple: 43.97}
      p2p_channel_gb_per_s: 21.45
      p2p_network_channel_gb_per_s: 12.73
      channel_latency_power: 0.5665
      tree_forward_gb_per_s: 2.992
      nvlink_ramp_us: {ll: 0.9099, ll128: 1.391, simple: 6.145}
      ll128_ring_ramp_us: {volta: 20.57, ampere: 67.04, hopper: 2.207, blackwell: 99.24}
      nvls_ramp_us: 19.45
      pcie_ramp_us: 0.03577
      ring_ramp_hops: {ll: 0.09286, ll128: 0.9143, simple: 0.04834}
      chain_ramp_scale: 7.896
      tree_ramp_hops: {ll: 0.5375, ll128: 10.85, simple: 0.7291}
      local_onset_us: 0.4102
      network_onset_us: 70.21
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
  corrections:
    - {collective: all_reduce, nodes: 1, ranks: 8, algorithm: ring, protocol: ll,
       sizes: [8192, 131072],
       factors: [0.9925, 1.002]}
    - {collective: all_reduce, nodes: 1, ranks: 8, algorithm: nvls, protocol: simple,
       sizes: [2097152, 33554432, 536870912, 2147483648],
       factors: [1.01, 0.9913, 0.997, 0.9996]}
    - {collective: all_reduce, nodes: 2, ranks: 16, algorithm: tree, protocol: ll,
       sizes: [8192, 131072],
       factors: [1.172, 0.9494]}
    - {collective: all_reduce, nodes: 2, ranks: 16, algorithm: nvls_tree, protocol: simple,
       sizes: [2097152, 33554432, 536870912, 2147483648],
       factors: [0.958, 1.157, 1.002, 0.9823]}
  kernels:
    launch_us: 3.922
    memory_share: 0.866
    reduction_share: 0.5629
    matmul_share: {volta: 0.75, ampere: 0.7453, hopper: 0.6359, blackwell: 0.4661}
    fp8_share: {volta: 0.9, ampere: 0.926, hopper: 0.9445, blackwell: 0.9577}
    usual_watts: {volta: 2.4, ampere: 1.282, hopper: 0.708, blackwell: 0.4444}
    power_exponent: 0.6118
    matmul_waves: 0.09339
    matmul_depth: 67.61
    matmul_memory_share: 0.6249
    matmul_norm: 2.981
    group_us: 25.19
    flash1_share: {volta: 0.3, ampere: 0.3451, hopper: 0.199, blackwell: 0.08}
    flash2_share: {volta: 0.62, ampere: 0.6443, hopper: 0.3728, blackwell: 0.18}
    flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.6709, blackwell: 0.5023}
    cudnn_share: {volta: 0.62, ampere: 0.7812, hopper: 0.63, blackwell: 0.5415}
    attention_backward: {flash2: 0.9247, flash1: 0.8604, flash3: 0.88, cudnn: 0.8878}
    attention_keys: {volta: 450, ampere: 386.7, hopper: 451.3, blackwell: 1142}
    attention_waves: 1.067
    attention_narrow: {flash2: 0.197, flash1: 0.03852, flash3: 0.4909, cudnn: 0.2}
    attention_wide: 0.1766
    score_traffic: {compiled: 1, fused: 1.189, eager: 1.194}
    traffic: {compiled: 1.2, fused: 1.169, eager: 1.97}
    dispatch_us: {compiled: 8, fused: 30.83, eager: 29.06}
    host_wait_us: 124.6
    sms_per_channel: 1
    memory_weight: 1
    most_taken: 0.5
  nccl:
    algorithms:
      tree: {since: 2.4, base: [6.8, 14, 8.4], nvlink: [0.6, 1.25, 4], pci: [1, 1.9, 4], net: [5, 8.5, 14]}
      ring: {since: 2.0, base: [6.6, 14, 8.4], nvlink: [0.6, 1.9, 3.4], pci: [1, 2.5, 5.7], net: [2.7, 4, 14]}
      collnet_direct: {since: 2.9, base: [0, 0, 0], nvlink: [0, 0, 3.7], pci: [0, 0, 3.7], net: [0, 0, 31]}
      collnet_chain: {since: 2.6, base: [0, 0, 0], nvlink: [0, 0, 2.8], pci: [0, 0, 2.8], net: [0, 0, 30]}
      nvls: {since: 2.17, base: [0, 0, 0], nvlink: [0, 0, 25], pci: [0, 0, 0], net: [0, 0, 18]}
      nvls_tree: {since: 2.18, base: [0, 0, 0], nvlink: [0, 0, 25], pci: [0, 0, 0], net: [0, 0, 20.9]}
      pat: {since: 2.23, base: [8, 8, 8], nvlink: [0, 0, 4], pci: [0, 0, 4], net: [0, 0, 14]}
    ll128_since: 2.5
    tree_correction:
      ll: [1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1, 1]
      ll128: [1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1, 1]
      simple: [.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5, .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9, .9]
    generations:
      volta: {caps: {ll: [39, 39, 20.4], ring_ll128: [20, 20, 20], tree_ll128: [20, 20, 20], tree: [26.5, 18.5, 10], nvls_tree: [26.5, 18.5, 10]}, nvlink_share: 0.8, speeds_in_node: [40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3], speeds_across_nodes: [48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12]}
      ampere: {caps: {ll: [87.7, 22.5, 19], ring_ll128: [20, 20, 20], tree_ll128: [20, 20, 20], tree: [24, 23.6, 17.8], nvls_tree: [24, 23.6, 17.8]}, nvlink_share: 0.8, speeds_in_node: [40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3], speeds_across_nodes: [48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12]}
      hopper: {caps: {ll: [141, 45, 35], ring_ll128: [36.7, 36.7, 36.7], tree_ll128: [36.7, 36.7, 29], tree: [38.7, 41.4, 36], nvls_tree: [0, 57.7, 45.5]}, nvlink_share: 0.824, nvls_efficiency: 0.85, speeds_in_node: [60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3], speeds_across_nodes: [48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]}
      blackwell: {caps: {ll: [282, 90, 70], ring_ll128: [40, 40, 40], tree_ll128: [55.6, 31.67, 20], tree: [70, 42.8, 24], nvls_tree: [0, 96, 80]}, nvlink_share: 0.802, nvls_efficiency: 0.74, speeds_in_node: [90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18], speeds_across_nodes: [96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]}
    pcie: [3, 6, 12, 24, 48, 96]
    cpus:
      intel: {link: [6, 6, 10, 10, 22, 40], network_overhead: 1}
      amd: {link: [16, 16, 16, 16, 16, 16], network_overhead: 2}
      arm: {link: [6, 6, 6, 6, 6, 6], network_overhead: 1}
