# The 32 GB part with half the memory.
extends: v100-sxm-32gb
name: v100-sxm-16gb
memory: 16 GiB
