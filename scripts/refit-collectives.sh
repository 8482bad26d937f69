#!/usr/bin/env bash
# Refits the `fitted` estimator to a folder of measurements (runs.csv and points.csv; see docs/collectives.md), and
# prints its errors, with each cluster in the fit and with it left out.
#
#     scripts/refit-collectives.sh FOLDER [OUTPUT]     OUTPUT defaults to models/collectives/fitted.yaml
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

targets=(collsim-refit)
build "$root/build"
"$root/build/collsim-refit" "${1:?usage: $0 FOLDER [OUTPUT]}" "${2:-$root/models/collectives/fitted.yaml}"
