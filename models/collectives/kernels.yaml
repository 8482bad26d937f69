# Written by scripts/refit-training.sh. kernels-priors.yaml says what each constant means.
launch_us: 3.93
memory_share: 0.8657
reduction_share: 0.5634
matmul_share: {volta: 0.75, ampere: 0.7458, hopper: 0.6356, blackwell: 0.4653}
fp8_share: {volta: 0.9, ampere: 0.9258, hopper: 0.9426, blackwell: 0.96}
usual_watts: {volta: 2.4, ampere: 1.282, hopper: 0.708, blackwell: 0.4444}
power_exponent: 0.6196
matmul_waves: 0.09275
matmul_depth: 67.97
matmul_memory_share: 0.6285
matmul_norm: 2.974
group_us: 25.25
flash1_share: {volta: 0.3, ampere: 0.3448, hopper: 0.1991, blackwell: 0.08}
flash2_share: {volta: 0.62, ampere: 0.6445, hopper: 0.3727, blackwell: 0.18}
flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.6708, blackwell: 0.5021}
cudnn_share: {volta: 0.62, ampere: 0.7823, hopper: 0.6301, blackwell: 0.5401}
attention_backward: {flash2: 0.9241, flash1: 0.8605, flash3: 0.88, cudnn: 0.8883}
attention_keys: {volta: 450, ampere: 386.6, hopper: 450.9, blackwell: 1142}
attention_waves: 1.065
attention_narrow: {flash2: 0.1967, flash1: 0.03853, flash3: 0.4907, cudnn: 0.2}
attention_wide: 0.1764
score_traffic: {compiled: 1, fused: 1.185, eager: 1.193}
traffic: {compiled: 1.2, fused: 1.176, eager: 1.971}
dispatch_us: {compiled: 8, fused: 30.58, eager: 29}
host_wait_us: 124
sms_per_channel: 1
memory_weight: 1
most_taken: 0.5
