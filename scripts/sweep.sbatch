#!/bin/bash
# Runs a sweep as a Slurm job array. The arguments are those of `collsim sweep`:
#
#   job=$(sbatch --parsable --array=0-31 scripts/sweep.sbatch study.yaml)
#   sbatch --dependency="afterany:$job" --wrap 'collsim merge collsim.*-of-32.db'
#
# Each task takes its share of the points, and writes collsim.I-of-N.db. Shortly before its time limit it stores what it
# has and stops; submit the same array again to go on. It needs no GPU. $COLLSIM names the program if it is not in $PATH.
#SBATCH --job-name=collsim-sweep
#SBATCH --array=0-7
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=4G
#SBATCH --time=01:00:00
#SBATCH --signal=B:TERM@120
set -euo pipefail
exec "${COLLSIM:-collsim}" sweep --jobs "${SLURM_CPUS_PER_TASK:-1}" "$@"
