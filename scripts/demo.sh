#!/usr/bin/env bash
# Builds collsim, simulates an FSDP step under three schedules, stores the runs, and draws them.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build "$root/build"
command=(simulate fsdp-mlp --topology dgx-h100 --set topology.nodes=4 --schedule "program,reorder_compute,best"
    --plot overlap.png)
printf '\n$ build/collsim %s\n\n' "${command[*]}"
"$root/build/collsim" "${command[@]}"
printf '\nThe timelines are in overlap.png, and the runs in %s. Next, try: build/collsim show last\n' \
    "${COLLSIM_DB:-collsim.db}"
