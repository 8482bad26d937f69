PRAGMA application_id = 1129531725;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, created TEXT,
  workload TEXT, topology TEXT, schedule TEXT, estimator TEXT, version TEXT, gpus INTEGER,
  makespan_us REAL, step_time_us REAL, tokens_per_s REAL, mfu REAL, pipeline_bubble REAL,
  lower_bound_us REAL, above_bound REAL, compute_us REAL, interference_us REAL,
  comm_us REAL, hidden_comm_us REAL, exposed_comm_us REAL, peer_wait_us REAL, idle_us REAL,
  peak_memory_bytes INTEGER, weight_bytes INTEGER, gradient_bytes INTEGER, optimizer_bytes INTEGER,
  activation_bytes INTEGER, comm_buffer_bytes INTEGER, memory_limit_bytes INTEGER, fits INTEGER,
  critical_compute_us REAL, critical_comm_us REAL, busiest_link TEXT, busiest_link_utilization REAL,
  has_timeline INTEGER, fingerprint TEXT, uid TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))));
INSERT INTO runs VALUES(1,'sizes','2026-12-25T17:28:21Z','g.yaml','dgx-h100','program','fitted','0.1.0',16,1070.0830000000000837,1070.0830000000000837,NULL,NULL,NULL,1070.0830000000000837,0.0,1000.0,0.0,70.082999999999998409,0.0,70.082999999999998409,0.0,0.0,1048576,NULL,NULL,NULL,NULL,NULL,85899345920,1,1000.0,70.082999999999998409,'NVLink of rank 0',0.0047973305377111072345,0,'197ffc45be0964dcaacf2c57b72e95f0f3d7d2b612feff96cfb51107051ec068','722ec2296d1213b19956893217c8a202');
INSERT INTO runs VALUES(2,'sizes','2026-12-25T17:28:21Z','g.yaml','dgx-h100','program','fitted','0.1.0',16,1427.7170000000000981,1427.7170000000000981,NULL,NULL,NULL,1427.7170000000000981,0.0,1000.0,0.0,427.71699999999998453,0.0,427.71699999999998453,0.0,0.0,67108864,NULL,NULL,NULL,NULL,NULL,85899345920,1,1000.0,427.71699999999998453,'NVLink of rank 0',0.16148247962963815926,0,'7262a2b4dd0a4f301c709cddcfea152debf66980045909062188385b4ef07347','9e8e451bde626a434cc1f4a175bcf504');
CREATE TABLE texts (sha256 TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO texts VALUES('77df7a7b8cb2cb52fffe108303600abfe73915d40ac790c6040cff0b59b05897',replace('description: DGX H100, or any HGX H100 with a NIC for each GPU\ngpu:\n  name: h100-sxm\n  compute_capability: 9.0\n  sms: 132\n  memory: 80 GiB\n  memory_bandwidth: 3350 GB/s\n  flops: {fp32: 67 TFLOP/s, tf32: 494.5 TFLOP/s, fp16: 989 TFLOP/s, fp8: 1979 TFLOP/s}\n  nvlink: {links: 18, bandwidth: 450 GB/s}\n  pcie_gen: 5\n  watts: 700\nnodes: 2\nnode:\n  gpus: 8\n  interconnect: nvswitch\nnetwork:\n  kind: infiniband\n  nics: 8\n  nic_bandwidth: 400 Gb/s\n','\n',char(10)));
INSERT INTO texts VALUES('a7c01ffccff4336d1cd180a2641df737b627b191bf5941b293e89720e6257611',replace('mesh:\n  dp: 16\nops:\n- {id: c, op: compute, time: 1 ms}\n- {id: r, op: all_reduce, size: 1M, after: [c]}\n','\n',char(10)));
INSERT INTO texts VALUES('cc168328173cbeace1964888f2ef0064b7f50375398e922e92c20d0e71f51b45','topology.nodes=2');
INSERT INTO texts VALUES('ad89c0875f5d4691a5b1a7d98bb3b111329e8c944ac38cc21e5df8dd671c1c9f','ops.r.size=1M');
INSERT INTO texts VALUES('2f2a066e20aacb6675904ed4c56c8896c4ea99c6b3affedb56a7493166548d95',replace('mesh:\n  dp: 16\nops:\n- {id: c, op: compute, time: 1 ms}\n- {id: r, op: all_reduce, size: 64M, after: [c]}\n','\n',char(10)));
INSERT INTO texts VALUES('faf07276600514dadd25a2277e3b1691fb5be0e58fb6581b9bca7be65492496e','ops.r.size=64M');
CREATE TABLE run_texts (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  kind TEXT NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL REFERENCES texts,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
INSERT INTO run_texts VALUES(1,0,'topology','dgx-h100','77df7a7b8cb2cb52fffe108303600abfe73915d40ac790c6040cff0b59b05897');
INSERT INTO run_texts VALUES(1,1,'workload','g.yaml','a7c01ffccff4336d1cd180a2641df737b627b191bf5941b293e89720e6257611');
INSERT INTO run_texts VALUES(1,2,'option','--set','cc168328173cbeace1964888f2ef0064b7f50375398e922e92c20d0e71f51b45');
INSERT INTO run_texts VALUES(1,3,'option','--set','ad89c0875f5d4691a5b1a7d98bb3b111329e8c944ac38cc21e5df8dd671c1c9f');
INSERT INTO run_texts VALUES(2,0,'topology','dgx-h100','77df7a7b8cb2cb52fffe108303600abfe73915d40ac790c6040cff0b59b05897');
INSERT INTO run_texts VALUES(2,1,'workload','g.yaml','2f2a066e20aacb6675904ed4c56c8896c4ea99c6b3affedb56a7493166548d95');
INSERT INTO run_texts VALUES(2,2,'option','--set','cc168328173cbeace1964888f2ef0064b7f50375398e922e92c20d0e71f51b45');
INSERT INTO run_texts VALUES(2,3,'option','--set','faf07276600514dadd25a2277e3b1691fb5be0e58fb6581b9bca7be65492496e');
CREATE TABLE parameters (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  key TEXT NOT NULL, value TEXT, number REAL,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
INSERT INTO parameters VALUES(1,0,'topology.description','DGX H100, or any HGX H100 with a NIC for each GPU',NULL);
INSERT INTO parameters VALUES(1,1,'topology.gpu.name','h100-sxm',NULL);
INSERT INTO parameters VALUES(1,2,'topology.gpu.compute_capability','9.0',9.0);
INSERT INTO parameters VALUES(1,3,'topology.gpu.sms','132',132.0);
INSERT INTO parameters VALUES(1,4,'topology.gpu.memory','80 GiB',85899345920.0);
INSERT INTO parameters VALUES(1,5,'topology.gpu.memory_bandwidth','3350 GB/s',3350000000000.0);
INSERT INTO parameters VALUES(1,6,'topology.gpu.flops.fp32','67 TFLOP/s',67000000000000.0);
INSERT INTO parameters VALUES(1,7,'topology.gpu.flops.tf32','494.5 TFLOP/s',494500000000000.0);
INSERT INTO parameters VALUES(1,8,'topology.gpu.flops.fp16','989 TFLOP/s',989000000000000.0);
INSERT INTO parameters VALUES(1,9,'topology.gpu.flops.fp8','1979 TFLOP/s',1979000000000000.0);
INSERT INTO parameters VALUES(1,10,'topology.gpu.nvlink.links','18',18.0);
INSERT INTO parameters VALUES(1,11,'topology.gpu.nvlink.bandwidth','450 GB/s',450000000000.0);
INSERT INTO parameters VALUES(1,12,'topology.gpu.pcie_gen','5',5.0);
INSERT INTO parameters VALUES(1,13,'topology.gpu.watts','700',700.0);
INSERT INTO parameters VALUES(1,14,'topology.nodes','2',2.0);
INSERT INTO parameters VALUES(1,15,'topology.node.gpus','8',8.0);
INSERT INTO parameters VALUES(1,16,'topology.node.interconnect','nvswitch',NULL);
INSERT INTO parameters VALUES(1,17,'topology.network.kind','infiniband',NULL);
INSERT INTO parameters VALUES(1,18,'topology.network.nics','8',8.0);
INSERT INTO parameters VALUES(1,19,'topology.network.nic_bandwidth','400 Gb/s',50000000000.0);
INSERT INTO parameters VALUES(1,20,'mesh.dp','16',16.0);
INSERT INTO parameters VALUES(1,21,'ops.r.size','1M',1048576.0);
INSERT INTO parameters VALUES(2,0,'topology.description','DGX H100, or any HGX H100 with a NIC for each GPU',NULL);
INSERT INTO parameters VALUES(2,1,'topology.gpu.name','h100-sxm',NULL);
INSERT INTO parameters VALUES(2,2,'topology.gpu.compute_capability','9.0',9.0);
INSERT INTO parameters VALUES(2,3,'topology.gpu.sms','132',132.0);
INSERT INTO parameters VALUES(2,4,'topology.gpu.memory','80 GiB',85899345920.0);
INSERT INTO parameters VALUES(2,5,'topology.gpu.memory_bandwidth','3350 GB/s',3350000000000.0);
INSERT INTO parameters VALUES(2,6,'topology.gpu.flops.fp32','67 TFLOP/s',67000000000000.0);
INSERT INTO parameters VALUES(2,7,'topology.gpu.flops.tf32','494.5 TFLOP/s',494500000000000.0);
INSERT INTO parameters VALUES(2,8,'topology.gpu.flops.fp16','989 TFLOP/s',989000000000000.0);
INSERT INTO parameters VALUES(2,9,'topology.gpu.flops.fp8','1979 TFLOP/s',1979000000000000.0);
INSERT INTO parameters VALUES(2,10,'topology.gpu.nvlink.links','18',18.0);
INSERT INTO parameters VALUES(2,11,'topology.gpu.nvlink.bandwidth','450 GB/s',450000000000.0);
INSERT INTO parameters VALUES(2,12,'topology.gpu.pcie_gen','5',5.0);
INSERT INTO parameters VALUES(2,13,'topology.gpu.watts','700',700.0);
INSERT INTO parameters VALUES(2,14,'topology.nodes','2',2.0);
INSERT INTO parameters VALUES(2,15,'topology.node.gpus','8',8.0);
INSERT INTO parameters VALUES(2,16,'topology.node.interconnect','nvswitch',NULL);
INSERT INTO parameters VALUES(2,17,'topology.network.kind','infiniband',NULL);
INSERT INTO parameters VALUES(2,18,'topology.network.nics','8',8.0);
INSERT INTO parameters VALUES(2,19,'topology.network.nic_bandwidth','400 Gb/s',50000000000.0);
INSERT INTO parameters VALUES(2,20,'mesh.dp','16',16.0);
INSERT INTO parameters VALUES(2,21,'ops.r.size','64M',67108864.0);
CREATE TABLE ranks (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  rank INTEGER, count INTEGER, span_us REAL, compute_us REAL, comm_us REAL, exposed_comm_us REAL,
  peer_wait_us REAL, idle_us REAL, peak_memory_bytes INTEGER,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
INSERT INTO ranks VALUES(1,0,0,16,1070.0830000000000837,1000.0,70.082999999999998409,70.082999999999998409,0.0,0.0,1048576);
INSERT INTO ranks VALUES(2,0,0,16,1427.7170000000000981,1000.0,427.71699999999998453,427.71699999999998453,0.0,0.0,67108864);
CREATE TABLE collectives (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  "group" TEXT, collective TEXT, calls INTEGER, size_bytes INTEGER, time_us REAL, exposed_us REAL,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
INSERT INTO collectives VALUES(1,0,'dp','all_reduce',1,1048576,70.082999999999998409,70.082999999999998409);
INSERT INTO collectives VALUES(2,0,'dp','all_reduce',1,67108864,427.71699999999998453,427.71699999999998453);
CREATE TABLE critical_path (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  rank INTEGER, kind TEXT, first_task TEXT, last_task TEXT, tasks INTEGER, start_us REAL, time_us REAL,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
INSERT INTO critical_path VALUES(1,0,0,'compute','c','c',1,0.0,1000.0);
INSERT INTO critical_path VALUES(1,1,0,'all_reduce','r','r',1,1000.0,70.082999999999998409);
INSERT INTO critical_path VALUES(2,0,0,'compute','c','c',1,0.0,1000.0);
INSERT INTO critical_path VALUES(2,1,0,'all_reduce','r','r',1,1000.0,427.71699999999998453);
CREATE TABLE peak_buffers (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  rank INTEGER, buffer TEXT, size_bytes INTEGER,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
INSERT INTO peak_buffers VALUES(1,0,0,'r',1048576);
INSERT INTO peak_buffers VALUES(2,0,0,'r',67108864);
CREATE TABLE moves (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  gain_us REAL, advice TEXT,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
CREATE TABLE notes (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  text TEXT,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
CREATE TABLE tasks (run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, position INTEGER NOT NULL,
  rank INTEGER, stream_index INTEGER, stream TEXT, name TEXT, op TEXT, kind TEXT, phase TEXT,
  micro_batch INTEGER, start_us REAL, end_us REAL, peer_wait_us REAL, size_bytes INTEGER,
  algorithm TEXT, protocol TEXT,
  PRIMARY KEY (run_id, position)) WITHOUT ROWID;
CREATE TABLE studies (id INTEGER PRIMARY KEY AUTOINCREMENT, command TEXT NOT NULL, name TEXT,
  size INTEGER NOT NULL, updated TEXT NOT NULL, sequence INTEGER NOT NULL, uid TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))));
INSERT INTO studies VALUES(1,'sweep','sizes',2,'2026-12-25T17:28:21Z',1,'b566bbd09c890b3194fb4c0f8fa5882193253d03b1c76931003fd435964bec1d');
CREATE TABLE points (study_id INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE, position INTEGER NOT NULL,
  settings TEXT, run_id INTEGER REFERENCES runs ON DELETE CASCADE, error TEXT, status INTEGER, finished TEXT,
  PRIMARY KEY (study_id, position)) WITHOUT ROWID;
INSERT INTO points VALUES(1,0,'ops.r.size=1M',1,NULL,0,'2026-12-25T17:28:21Z');
INSERT INTO points VALUES(1,1,'ops.r.size=64M',2,NULL,0,'2026-12-25T17:28:21Z');
CREATE TABLE point_values (study_id INTEGER NOT NULL, position INTEGER NOT NULL, key_index INTEGER NOT NULL,
  key TEXT NOT NULL, value TEXT NOT NULL, number REAL, PRIMARY KEY (study_id, position, key_index),
  FOREIGN KEY (study_id, position) REFERENCES points ON DELETE CASCADE) WITHOUT ROWID;
INSERT INTO point_values VALUES(1,0,0,'ops.r.size','1M',1048576.0);
INSERT INTO point_values VALUES(1,1,0,'ops.r.size','64M',67108864.0);
CREATE TABLE fits (id INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT, version TEXT, topology TEXT,
  output TEXT, measurements INTEGER, held_out INTEGER, error_before REAL, error_after REAL, text TEXT,
  uid TEXT NOT NULL UNIQUE DEFAULT (lower(hex(randomblob(16)))));
INSERT INTO fits VALUES(1,'2026-12-25T17:28:21Z','0.1.0','cluster.yaml','calibrated.yaml',12,4,0.12280440841801293361,0.014009223499092060549,replace('description: DGX H100, or any HGX H100 with a NIC for each GPU\ngpu:\n  name: h100-sxm\n  compute_capability: 9.0\n  sms: 132\n  memory: 80 GiB\n  memory_bandwidth: 3350 GB/s\n  flops: {fp32: 67 TFLOP/s, tf32: 494.5 TFLOP/s, fp16: 989 TFLOP/s, fp8: 1979 TFLOP/s}\n  nvlink: {links: 18, bandwidth: 450 GB/s}\n  pcie_gen: 5\n  watts: 700\nnodes: 4\nnode:\n  gpus: 8\n  interconnect: nvswitch\nnetwork:\n  kind: infiniband\n  nics: 8\n  nic_bandwidth: 400 Gb/s\n\n# Written by `collsim calibrate`.\ncalibration:\n  format: 1\n  hardware:\n    gpu: h100-sxm\n    interconnect: nvswitch\n    network: infiniband\n  collectives:\n    parameters:\n      launch_us: 6.236\n      protocol_launch_us: {ll: 0.1079, ll128: 8.515, simple: 2.25}\n      latency_scale: {volta: 1.25, ampere: 1.268, hopper: 0.837, blackwell: 1.206}\n      nvlink_hop_us: {ll: 0.9419, ll128: 1.046, simple: 3.422}\n      pcie_hop_us: {ll: 1.824, ll128: 3.493, simple: 8.295}\n      fabric_hop_us: {infiniband: 4.247, roce: 5.461, efa: 29.45, slingshot: 5.936, tcpx: 143.1, tcpxo: 43.15, tcp: 60}\n      simple_trips: 1.653\n      proxy_hop_us: {ll: 0.5424, ll128: 10.7, simple: 14.68}\n      nvls_us: 13.71\n      p2p_launch_us: 1.013\n      p2p_peer_us: 0.3773\n      chain_exposure: {ll: 0.05396, ll128: 0.2294, simple: 0.345}\n      nvlink_share: {volta: 0.9117, ampere: 0.7709, hopper: 0.8512, blackwell: 0.9183}\n      nvls_share: {volta: 0.65, ampere: 0.65, hopper: 0.6636, blackwell: 0.6337}\n      own_part_step: 0.3102\n      pcie_share: 0.7006\n      pcie_duplex_share: {up_to_gen3: 0.2915, from_gen4: 0.7172}\n      pcie_crowd_share: 0.7707\n      fabric_share: {infiniband: 0.7922, roce: 0.9764, efa: 0.7625, slingshot: 0.7652, tcpx: 0.7, tcpxo: 0.9656, tcp: 0.4}\n      network_tree_share: 0.8015\n      network_p2p_share: 0.8828\n      congestion: 0.009595\n      nvls_congestion: 0.09291\n      link_norm: 7.566\n      channel_gb_per_s: {ll: 10.13, ll128: 18.26, simple: 27.68}\n      channel_norm: 3.566\n      network_channel_gb_per_s: {ll: 2.982, ll128: 22.33, simple: 43.97}\n      p2p_channel_gb_per_s: 21.45\n      p2p_network_channel_gb_per_s: 12.73\n      channel_latency_power: 0.5665\n      tree_forward_gb_per_s: 2.992\n      nvlink_ramp_us: {ll: 0.9099, ll128: 1.391, simple: 6.145}\n      ll128_ring_ramp_us: {volta: 20.57, ampere: 67.04, hopper: 2.207, blackwell: 99.24}\n      nvls_ramp_us: 19.45\n      pcie_ramp_us: 0.03577\n      ring_ramp_hops: {ll: 0.09286, ll128: 0.9143, simple: 0.04834}\n      chain_ramp_scale: 7.896\n      tree_ramp_hops: {ll: 0.5375, ll128: 10.85, simple: 0.7291}\n      local_onset_us: 0.4102\n      network_onset_us: 70.21\n      shot_launch_us: 2.795\n      shot_barrier_us: 0.7334\n      shot_share: 0.5629\n    # Measured over predicted time on clusters left out of the fit: the 10th and 90th percentiles.\n    # Large calls are those from 16 MiB.\n    ranges:\n      nvlink: {small: [0.89, 2.11], large: [0.91, 1.16]}\n      pcie: {small: [0.81, 1.57], large: [0.76, 1.77]}\n      infiniband_roce: {small: [0.77, 1.57], large: [0.86, 2.42]}\n      other_fabrics: {small: [0.80, 4.31], large: [0.78, 1.38]}\n    # The most that the measurements cover.\n    measured:\n      compute_capabilities: [70, 75, 80, 89, 90, 100, 103, 120]\n      infiniband: {nodes: 360, per_gpu: 400 Gb/s}\n      roce: {nodes: 2, per_gpu: 400 Gb/s}\n      efa: {nodes: 2, per_gpu: 400 Gb/s}\n      slingshot: {nodes: 512, per_gpu: 200 Gb/s}\n      tcpx: {nodes: 2, per_gpu: 200 Gb/s}\n      tcpxo: {nodes: 2, per_gpu: 200 Gb/s}\n  corrections:\n    - {collective: all_reduce, nodes: 1, ranks: 8, algorithm: ring, protocol: ll,\n       sizes: [8192, 131072],\n       factors: [0.9925, 1.002]}\n    - {collective: all_reduce, nodes: 1, ranks: 8, algorithm: nvls, protocol: simple,\n       sizes: [2097152, 33554432, 536870912, 2147483648],\n       factors: [1.01, 0.9913, 0.997, 0.9996]}\n    - {collective: all_reduce, nodes: 2, ranks: 16, algorithm: tree, protocol: ll,\n       sizes: [8192, 131072],\n       factors: [1.172, 0.9494]}\n    - {collective: all_reduce, nodes: 2, ranks: 16, algorithm: nvls_tree, protocol: simple,\n       sizes: [2097152, 33554432, 536870912, 2147483648],\n       factors: [0.958, 1.157, 1.002, 0.9823]}\n  kernels:\n    launch_us: 3.922\n    memory_share: 0.866\n    reduction_share: 0.5629\n    matmul_share: {volta: 0.75, ampere: 0.7453, hopper: 0.6359, blackwell: 0.4661}\n    fp8_share: {volta: 0.9, ampere: 0.926, hopper: 0.9445, blackwell: 0.9577}\n    usual_watts: {volta: 2.4, ampere: 1.282, hopper: 0.708, blackwell: 0.4444}\n    power_exponent: 0.6118\n    matmul_waves: 0.09339\n    matmul_depth: 67.61\n    matmul_memory_share: 0.6249\n    matmul_norm: 2.981\n    group_us: 25.19\n    flash1_share: {volta: 0.3, ampere: 0.3451, hopper: 0.199, blackwell: 0.08}\n    flash2_share: {volta: 0.62, ampere: 0.6443, hopper: 0.3728, blackwell: 0.18}\n    flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.6709, blackwell: 0.5023}\n    cudnn_share: {volta: 0.62, ampere: 0.7812, hopper: 0.63, blackwell: 0.5415}\n    attention_backward: {flash2: 0.9247, flash1: 0.8604, flash3: 0.88, cudnn: 0.8878}\n    attention_keys: {volta: 450, ampere: 386.7, hopper: 451.3, blackwell: 1142}\n    attention_waves: 1.067\n    attention_narrow: {flash2: 0.197, flash1: 0.03852, flash3: 0.4909, cudnn: 0.2}\n    attention_wide: 0.1766\n    score_traffic: {compiled: 1, fused: 1.189, eager: 1.194}\n    traffic: {compiled: 1.2, fused: 1.169, eager: 1.97}\n    dispatch_us: {compiled: 8, fused: 30.83, eager: 29.06}\n    host_wait_us: 124.6\n    sms_per_channel: 1\n    memory_weight: 1\n    most_taken: 0.5\n  nccl:\n    algorithms:\n      tree: {since: 2.4, base: [6.8, 14, 8.4], nvlink: [0.6, 1.25, 4], pci: [1, 1.9, 4], net: [5, 8.5, 14]}\n      ring: {since: 2.0, base: [6.6, 14, 8.4], nvlink: [0.6, 1.9, 3.4], pci: [1, 2.5, 5.7], net: [2.7, 4, 14]}\n      collnet_direct: {since: 2.9, base: [0, 0, 0], nvlink: [0, 0, 3.7], pci: [0, 0, 3.7], net: [0, 0, 31]}\n      collnet_chain: {since: 2.6, base: [0, 0, 0], nvlink: [0, 0, 2.8], pci: [0, 0, 2.8], net: [0, 0, 30]}\n      nvls: {since: 2.17, base: [0, 0, 0], nvlink: [0, 0, 25], pci: [0, 0, 0], net: [0, 0, 18]}\n      nvls_tree: {since: 2.18, base: [0, 0, 0], nvlink: [0, 0, 25], pci: [0, 0, 0], net: [0, 0, 20.9]}\n      pat: {since: 2.23, base: [8, 8, 8], nvlink: [0, 0, 4], pci: [0, 0, 4], net: [0, 0, 14]}\n    ll128_since: 2.5\n    tree_correction:\n      ll: [1, 1, 1, 1, .9, .8, .7, .7, .7, .7, .6, .5, .4, .4, .5, .6, .7, .8, .9, 1, 1, 1, 1, 1]\n      ll128: [1, 1, 1, 1, 1, .9, .8, .8, .8, .7, .6, .6, .6, .6, .6, .6, .8, .9, .9, .9, .9, 1, 1, 1]\n      simple: [.9, .9, .9, .9, .9, .9, .9, .8, .7, .6, .6, .5, .5, .5, .5, .6, .7, .8, .7, .7, .8, .9, .9, .9]\n    generations:\n      volta: {caps: {ll: [39, 39, 20.4], ring_ll128: [20, 20, 20], tree_ll128: [20, 20, 20], tree: [26.5, 18.5, 10], nvls_tree: [26.5, 18.5, 10]}, nvlink_share: 0.8, speeds_in_node: [40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3], speeds_across_nodes: [48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12]}\n      ampere: {caps: {ll: [87.7, 22.5, 19], ring_ll128: [20, 20, 20], tree_ll128: [20, 20, 20], tree: [24, 23.6, 17.8], nvls_tree: [24, 23.6, 17.8]}, nvlink_share: 0.8, speeds_in_node: [40, 30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3], speeds_across_nodes: [48, 30, 28, 24, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3, 2.4, 1.2, 0.24, 0.12]}\n      hopper: {caps: {ll: [141, 45, 35], ring_ll128: [36.7, 36.7, 36.7], tree_ll128: [36.7, 36.7, 29], tree: [38.7, 41.4, 36], nvls_tree: [0, 57.7, 45.5]}, nvlink_share: 0.824, nvls_efficiency: 0.85, speeds_in_node: [60, 50, 40, 30, 24, 20, 15, 12, 11, 6, 3], speeds_across_nodes: [48, 45, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]}\n      blackwell: {caps: {ll: [282, 90, 70], ring_ll128: [40, 40, 40], tree_ll128: [55.6, 31.67, 20], tree: [70, 42.8, 24], nvls_tree: [0, 96, 80]}, nvlink_share: 0.802, nvls_efficiency: 0.74, speeds_in_node: [90, 80, 70, 60, 50, 45, 40, 30, 24, 20, 19, 18], speeds_across_nodes: [96, 86, 80, 48, 45.1, 42, 40, 30, 24, 22, 20, 17.5, 15, 12, 6, 3, 2.4, 1.2, 0.24, 0.12]}\n    pcie: [3, 6, 12, 24, 48, 96]\n    cpus:\n      intel: {link: [6, 6, 10, 10, 22, 40], network_overhead: 1}\n      amd: {link: [16, 16, 16, 16, 16, 16], network_overhead: 2}\n      arm: {link: [6, 6, 6, 6, 6, 6], network_overhead: 1}\n','\n',char(10)),'ba5163f6d0b4b2f3456e7a25fdcfdd78');
CREATE TABLE measurements (fit_id INTEGER NOT NULL REFERENCES fits ON DELETE CASCADE,
  position INTEGER NOT NULL, source TEXT, line INTEGER, kind TEXT, op TEXT, shape TEXT, dtype TEXT,
  nodes INTEGER, ranks_per_node INTEGER, size_bytes INTEGER, algorithm TEXT, protocol TEXT, forced INTEGER,
  time_us REAL, before_us REAL, after_us REAL, left_out TEXT,
  PRIMARY KEY (fit_id, position)) WITHOUT ROWID;
INSERT INTO measurements VALUES(1,0,'times.csv',2,'collective','all_reduce',NULL,'bf16',1,8,8192,'ring','ll',0,17.399999999999998578,15.862430720246880611,17.399999999999998578,NULL);
INSERT INTO measurements VALUES(1,1,'times.csv',3,'collective','all_reduce',NULL,'bf16',1,8,131072,'ring','ll',0,21.199999999999999289,19.258663771479959336,21.200000000000006395,NULL);
INSERT INTO measurements VALUES(1,2,'times.csv',4,'collective','all_reduce',NULL,'bf16',1,8,2097152,'nvls','simple',0,46.100000000000001419,41.898170110733886418,46.099999999999987211,NULL);
INSERT INTO measurements VALUES(1,3,'times.csv',5,'collective','all_reduce',NULL,'bf16',1,8,33554432,'nvls','simple',0,221.49999999999999999,201.3779680544602968,221.49999999999999999,NULL);
INSERT INTO measurements VALUES(1,4,'times.csv',6,'collective','all_reduce',NULL,'bf16',1,8,536870912,'nvls','simple',0,2348.4000000000000909,2134.914833993348111,2348.4000000000000909,NULL);
INSERT INTO measurements VALUES(1,5,'times.csv',7,'collective','all_reduce',NULL,'bf16',1,8,2147483648,'nvls','simple',0,8734.7999999999992723,7940.6939571657512715,8734.80000000000291,NULL);
INSERT INTO measurements VALUES(1,6,'times.csv',8,'collective','all_reduce',NULL,'bf16',2,8,8192,'tree','ll',0,39.899999999999998579,36.231172690079397114,39.899999999999998579,NULL);
INSERT INTO measurements VALUES(1,7,'times.csv',9,'collective','all_reduce',NULL,'bf16',2,8,131072,'tree','ll',0,40.0,47.239559361590821142,40.0,NULL);
INSERT INTO measurements VALUES(1,8,'times.csv',10,'collective','all_reduce',NULL,'bf16',2,8,2097152,'nvls_tree','simple',0,85.299999999999997161,121.26656238949186671,85.299999999999997161,NULL);
INSERT INTO measurements VALUES(1,9,'times.csv',11,'collective','all_reduce',NULL,'bf16',2,8,33554432,'nvls_tree','simple',0,320.80000000000001136,282.08904934332684887,320.80000000000006821,NULL);
INSERT INTO measurements VALUES(1,10,'times.csv',12,'collective','all_reduce',NULL,'bf16',2,8,536870912,'nvls_tree','simple',0,2646.1999999999998181,2238.5890020917968287,2646.1999999999998181,NULL);
INSERT INTO measurements VALUES(1,11,'times.csv',13,'collective','all_reduce',NULL,'bf16',2,8,2147483648,'nvls_tree','simple',0,9589.0,8101.555020392074766,9588.9999999999963624,NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('fits',1);
INSERT INTO sqlite_sequence VALUES('studies',1);
INSERT INTO sqlite_sequence VALUES('runs',2);
CREATE INDEX runs_by_fingerprint ON runs (fingerprint);
CREATE INDEX run_texts_by_text ON run_texts (sha256);
CREATE VIEW inputs AS SELECT run_id, position, kind, name, text FROM run_texts JOIN texts USING (sha256);
CREATE INDEX studies_in_sequence ON studies (sequence);
CREATE INDEX points_by_run ON points (run_id);
CREATE VIEW results AS SELECT study_id, studies.name AS study, position, settings, error, runs.*
  FROM studies JOIN points ON study_id = studies.id LEFT JOIN runs ON runs.id = run_id;
COMMIT;
