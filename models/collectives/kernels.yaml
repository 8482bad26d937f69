launch_us: 3
memory_share: 0.85
reduction_share: 0.6
matmul_share: {volta: 0.75, ampere: 0.75, hopper: 0.75, blackwell: 0.62}
fp8_share: {volta: 0.9, ampere: 0.9, hopper: 0.9, blackwell: 0.9}
matmul_waves: 0.2
matmul_depth: 100
matmul_memory_share: 0.85
matmul_norm: 2.5
group_us: 3
flash1_share: {volta: 0.3, ampere: 0.3, hopper: 0.16, blackwell: 0.08}
flash2_share: {volta: 0.62, ampere: 0.62, hopper: 0.36, blackwell: 0.18}
flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.62, blackwell: 0.62}
cudnn_share: {volta: 0.62, ampere: 0.62, hopper: 0.62, blackwell: 0.62}
attention_backward: {flash1: 0.88, flash2: 0.88, flash3: 0.88, cudnn: 0.88}
attention_keys: {volta: 450, ampere: 450, hopper: 450, blackwell: 450}
attention_waves: 0.5
attention_narrow: {flash1: 0.2, flash2: 0.2, flash3: 0.2, cudnn: 0.2}
attention_wide: 0.3
score_traffic: {compiled: 1, fused: 1, eager: 1.5}
traffic: {compiled: 1.2, fused: 1.2, eager: 1.2}
dispatch_us: {compiled: 8, fused: 25, eager: 25}
host_wait_us: 200
sms_per_channel: 1
memory_weight: 1
most_taken: 0.5
