# Written by scripts/refit-training.sh. kernels-priors.yaml says what each constant means.
launch_us: 2.969
memory_share: 0.8626
reduction_share: 0.5446
matmul_share: {volta: 0.75, ampere: 0.7358, hopper: 0.655, blackwell: 0.4722}
fp8_share: {volta: 0.9, ampere: 0.9148, hopper: 0.9496, blackwell: 0.9941}
matmul_waves: 0.1046
matmul_depth: 114.1
matmul_memory_share: 0.8081
matmul_norm: 3.026
group_us: 6.944
flash1_share: {volta: 0.3, ampere: 0.3529, hopper: 0.1931, blackwell: 0.08}
flash2_share: {volta: 0.62, ampere: 0.6011, hopper: 0.2492, blackwell: 0.18}
flash3_share: {volta: 0.62, ampere: 0.62, hopper: 0.6447, blackwell: 0.5538}
cudnn_share: {volta: 0.62, ampere: 0.6593, hopper: 0.6163, blackwell: 0.4796}
attention_backward: {flash2: 0.756, flash1: 0.9121, flash3: 0.88, cudnn: 0.8339}
attention_keys: {volta: 450, ampere: 387.6, hopper: 751, blackwell: 1103}
attention_waves: 0.6931
attention_narrow: {flash2: 0.197, flash1: 0.1347, flash3: 0.3632, cudnn: 0.2}
attention_wide: 0.4045
score_traffic: {compiled: 1, fused: 1.023, eager: 1.373}
traffic: {compiled: 1.2, fused: 1.479, eager: 1.87}
dispatch_us: {compiled: 8, fused: 13.71, eager: 28.33}
host_wait_us: 124.8
sms_per_channel: 1
memory_weight: 1
most_taken: 0.5
