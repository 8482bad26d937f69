#!/usr/bin/env bash
# Measures a Slurm allocation with collsim-bench, and writes a calibrated topology.
#
#   sbatch [-N NODES] [-p PARTITION] calibrate.sbatch TOPOLOGY OUT.yaml [BENCH-OPTION...]
#
# TOPOLOGY describes the cluster, and has at least the allocation's nodes.
# Submit it from a folder that all nodes share. The measurements go to OUT.jsonl, and submitting again resumes them.
# For nodes of other than 8 GPUs, give sbatch both --ntasks-per-node and --gpus-per-node. Binding a GPU to each task
# instead can hide its neighbours from NCCL. $COLLSIM names collsim if it is not on the path.
#
#SBATCH --job-name=collsim-calibrate
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=30
set -euo pipefail

if [ $# -lt 2 ] || [ -z "${SLURM_JOB_ID:-}" ]; then
    echo "Usage: sbatch [SBATCH-OPTION...] calibrate.sbatch TOPOLOGY OUT.yaml [BENCH-OPTION...]" >&2
    exit 2
fi

# A rank needs more than one core: NCCL drives the network from threads of its own.
exec "${COLLSIM:-collsim}" calibrate run --topology "$1" \
    --launcher 'srun --kill-on-bad-exit=1 --cpu-bind=none' -o "$2" -- "${@:3}"
