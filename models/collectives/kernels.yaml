# Written by scripts/refit-training.sh. kernels-priors.yaml says what each constant means.
launch_us: 3.963
memory_share: 0.8586
reduction_share: 0.5619
matmul_share: {volta: 0.75, ampere: 0.7549, hopper: 0.6466, blackwell: 0.4816}
fp8_share: {volta: 0.9, ampere: 0.9127, hopper: 0.9691, blackwell: 1.02}
usual_watts: {volta: 2.4, ampere: 1.282, hopper: 0.708, blackwell: 0.4444}
power_exponent: 0.5
matmul_waves: 0.08185
matmul_depth: 79.37
matmul_memory_share: 0.6455
matmul_norm: 3.917
group_us: 11.07
flash1_share: {volta: 0.3, ampere: 0.3443, hopper: 0.198, blackwell: 0.08}
flash2_share: {volta: 0.62, ampere: 0.6232, hopper: 0.3702, blackwell: 0.18}
flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.6718, blackwell: 0.5135}
cudnn_share: {volta: 0.62, ampere: 0.6744, hopper: 0.6316, blackwell: 0.5102}
attention_backward: {flash2: 0.9488, flash1: 0.8645, flash3: 0.88, cudnn: 0.8723}
attention_keys: {volta: 450, ampere: 387.4, hopper: 453.2, blackwell: 1139}
attention_waves: 1.067
attention_narrow: {flash2: 0.2072, flash1: 0.03785, flash3: 0.4891, cudnn: 0.2}
attention_wide: 0.2206
score_traffic: {compiled: 1, fused: 1.054, eager: 1.186}
traffic: {compiled: 1.2, fused: 1.652, eager: 2.067}
dispatch_us: {compiled: 8, fused: 19.62, eager: 28.86}
host_wait_us: 151.2
sms_per_channel: 1
memory_weight: 1
most_taken: 0.5
