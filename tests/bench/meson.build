# The test double of CUDA and NCCL. This may add to `environment` and `programs`.
