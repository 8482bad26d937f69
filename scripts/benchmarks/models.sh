# A large LLM, a plan, and single estimates.
# Sourced by ../benchmark.sh, whose variables it uses.
# shellcheck shell=bash disable=SC2154

models() {
    local large=(simulate llama3-405b --topology dgx-h100 --set topology.nodes=2048)
    printf '| job | CPU seconds | memory, MB |\n|---|---|---|\n'
    measure "$collsim" "${large[@]}"
    echo "| Llama 3 405B on 16,384 GPUs, simulated and stored | $seconds | $megabytes |"
    REPEATS=1 measure "$collsim" plan llama3-70b --topology dgx-h100 --set topology.nodes=128 --db plan.db
    echo "| a plan for Llama 3 70B on 1,024 GPUs, in $wall s on $(nproc) cores | $seconds | $megabytes |"
    measure "$root/build/collsim-estimates" 1000000
    echo "| a million estimates | $seconds | $megabytes |"
    echo
}
