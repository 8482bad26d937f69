# Written by scripts/refit-training.sh. kernels-priors.yaml says what each constant means.
launch_us: 3.921
memory_share: 0.8659
reduction_share: 0.5628
matmul_share: {volta: 0.75, ampere: 0.7457, hopper: 0.6359, blackwell: 0.4661}
fp8_share: {volta: 0.9, ampere: 0.9259, hopper: 0.943, blackwell: 0.9575}
usual_watts: {volta: 2.4, ampere: 1.282, hopper: 0.708, blackwell: 0.4444}
power_exponent: 0.6129
matmul_waves: 0.0934
matmul_depth: 67.92
matmul_memory_share: 0.6254
matmul_norm: 2.967
group_us: 25.48
flash1_share: {volta: 0.3, ampere: 0.3449, hopper: 0.199, blackwell: 0.08}
flash2_share: {volta: 0.62, ampere: 0.6443, hopper: 0.3728, blackwell: 0.18}
flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.6708, blackwell: 0.5023}
cudnn_share: {volta: 0.62, ampere: 0.7814, hopper: 0.6301, blackwell: 0.5402}
attention_backward: {flash2: 0.9246, flash1: 0.8605, flash3: 0.88, cudnn: 0.8879}
attention_keys: {volta: 450, ampere: 386.8, hopper: 451.2, blackwell: 1143}
attention_waves: 1.066
attention_narrow: {flash2: 0.1969, flash1: 0.03852, flash3: 0.4908, cudnn: 0.2}
attention_wide: 0.1776
score_traffic: {compiled: 1, fused: 1.186, eager: 1.194}
traffic: {compiled: 1.2, fused: 1.175, eager: 1.969}
dispatch_us: {compiled: 8, fused: 30.17, eager: 29.01}
host_wait_us: 123.9
sms_per_channel: 1
memory_weight: 1
most_taken: 0.5
