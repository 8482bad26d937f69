#!/usr/bin/env bash
# Prints, as Markdown tables, how fast collsim reads traces and simulates them, and how that grows with their size.
# A time is the least CPU time of $REPEATS runs (5), start-up and reading included; memory is the peak resident set.
#
#     scripts/benchmark-traces.sh DATA [PEER]
#
# DATA is the reference data. PEER is ASTRA-sim's AstraSim_Analytical_Congestion_Unaware, to be timed beside collsim.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
export LC_ALL=C

data=$(realpath "${1:?usage: $0 DATA [PEER]}")
peer=${2:+$(realpath -e "$2")}
install_missing python3:program:python3 time:program:/usr/bin/time
build "$root/build" >&2
collsim=$root/build/collsim
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Sets `seconds` and `megabytes`.
measure() {
    local TIMEFORMAT='%3U %3S' i
    : >cpu
    for ((i = 0; i < ${REPEATS:-5}; i++)); do
        { time /usr/bin/time -f %M -o memory "$@" >out 2>err; } 2>>cpu || { echo "failed: $*" && cat err && exit 1; } >&2
    done
    seconds=$(awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { printf "%.3f", least }' cpu)
    megabytes=$(awk '{ printf "%.1f", $1 * 1024 / 1e6 }' memory)
}

# ratio A B [DECIMALS]
ratio() {
    awk -v a="$1" -v b="$2" -v places="${3:-1}" 'BEGIN { printf "%.*f", places, a / b }'
}

# chakra FOLDER RANKS [OPTION...]: a sharded step, of five tasks a layer.
chakra() {
    python3 "$data/make_fsdp_et.py" fsdp "$1/step" --ranks "${@:2}"
}

# measure_on GPUS WORKLOAD [OPTION...]
measure_on() {
    measure "$collsim" simulate "${@:2}" --topology dgx-h100 --set "topology.nodes=$(($1 / 8))" --no-store
}

reading() {
    local zipped=$data/traces/kineto/ddp_rocm_x4_merged/all_ranks.json.gz python_seconds python_megabytes
    gzip -dc "$zipped" >profile.json
    printf '| a profile of %s MB | CPU seconds | memory, MB | share of the time | of the memory |\n|---|---|---|---|---|\n' \
        "$(ratio "$(wc -c <profile.json)" 1e6 0)"
    measure python3 -c 'import json; json.load(open("profile.json"))'
    python_seconds=$seconds python_megabytes=$megabytes
    echo "| Python's json.load | $seconds | $megabytes | | |"
    for run in "inspect:profile.json" "inspect, gzipped:$zipped"; do
        measure "$collsim" inspect "${run#*:}"
        echo "| ${run%%:*} | $seconds | $megabytes | $(ratio "$seconds" "$python_seconds" 2) |" \
            "$(ratio "$megabytes" "$python_megabytes" 3) |"
    done
    rm profile.json
}

# The peer is set up for few messages: one chunk and halving-doubling, on nodes of 8 GPUs.
measure_peer() {
    local algorithms='["halvingDoubling", "halvingDoubling"]'
    printf 'topology: [Switch, Switch]\nnpus_count: [8, %d]\nbandwidth: [450, 50]\nlatency: [1000, 5000]\n' $(($1 / 8)) >network.yml
    echo '{"memory-type": "NO_MEMORY_EXPANSION"}' >remote.json
    echo "{\"scheduling-policy\": \"FIFO\", \"endpoint-delay\": 10, \"local-mem-bw\": 3350, \"boost-mode\": 0,
        \"active-chunks-per-dimension\": 1, \"preferred-dataset-splits\": 1, \"collective-optimization\": \"localBWAware\",
        \"all-reduce-implementation\": $algorithms, \"all-gather-implementation\": $algorithms,
        \"reduce-scatter-implementation\": $algorithms, \"all-to-all-implementation\": [\"direct\", \"direct\"]}" >system.json
    REPEATS=1 measure "$peer" --workload-configuration="ranks$1/step" --system-configuration=system.json \
        --network-configuration=network.yml --remote-memory-configuration=remote.json
}

beside_the_peer() {
    printf '\n| ranks of make_fsdp_et.py | folded | not folded | ASTRA-sim |\n|---|---|---|---|\n'
    for ranks in 64 256 1024; do
        chakra "ranks$ranks" "$ranks"
        printf '| %d |' "$ranks"
        for fold in true false; do
            measure_on "$ranks" "ranks$ranks" --set "simulation.fold=$fold"
            printf ' %s s, %s MB |' "$seconds" "$megabytes"
        done
        if [ -n "$peer" ]; then
            measure_peer "$ranks"
            echo " $seconds s, $megabytes MB |"
        else
            echo " not run: no binary was given |"
        fi
    done
}

prefetching() {
    local steps=()
    for prefetch in 0 1; do
        chakra "prefetch$prefetch" 64 --prefetch "$prefetch"
        steps+=("$("$collsim" simulate "prefetch$prefetch" --topology dgx-h100 --set topology.nodes=8 --no-store --format json |
            python3 -c 'import json, sys; print(round(json.load(sys.stdin)["results"][0]["step_time_us"] / 1000))')")
    done
    printf '\nOn 64 ranks its step takes %d ms with --prefetch 0, and %d ms with --prefetch 1.\n' "${steps[@]}"
    [ "${steps[1]}" -lt "${steps[0]}" ]
}

# profile KERNELS: launches, kernels, and an all-reduce after every fifty.
profile() {
    awk -v count="$1" 'BEGIN {
        event = "{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": 0, \"tid\": %d, \"ts\": %d, \"dur\": %d, \"args\": {\"correlation\": %d}}"
        for (i = 1; i <= count; i++) {
            printf (i > 1 ? ",\n" : "[") event, "cuda_runtime", "cudaLaunchKernel", 1, 20 * i, 4, i
            printf ",\n" event, "kernel", i % 50 ? "gemm" : "ncclDevKernel_AllReduce", i % 50 ? 7 : 20, 20 * i + 9, 15, i
        }
        print "]"
    }'
}

# grows TITLE: a row that sets the last measurement against the one that `remember` kept.
remember() {
    small_seconds=$seconds small_megabytes=$megabytes
}
grows() {
    echo "| $1 | $small_seconds → $seconds | $(ratio "$seconds" "$small_seconds") | $small_megabytes → $megabytes |" \
        "$(ratio "$megabytes" "$small_megabytes") |"
}

growth() {
    local unfolded=(--set simulation.fold=false) long_seconds
    printf '\n| growth | CPU seconds | times | memory, MB | times |\n|---|---|---|---|---|\n'
    chakra ranks10240 10240
    chakra long 1024 --layers 320
    measure_on 1024 ranks1024 "${unfolded[@]}" && remember
    measure_on 10240 ranks10240 "${unfolded[@]}" && grows "Chakra, not folded: 1,024 → 10,240 ranks"
    measure_on 1024 long "${unfolded[@]}" && grows "Chakra, not folded: 160 → 1,600 tasks a rank"
    long_seconds=$seconds
    profile 50000 >small.json
    profile 500000 >large.json
    measure "$collsim" simulate small.json --no-store && remember
    measure "$collsim" simulate large.json --no-store && grows "a profile: 50,000 → 500,000 kernels"
    measure_on 128 llama3-405b --set batch.accumulation=16 && remember
    measure_on 128 llama3-405b --set batch.accumulation=160 && grows "llama3-405b: 16 → 160 micro-batches"
    for model in llama3-8b llama3-70b llama3-405b; do
        measure_on 1024 "$model" && remember
        measure_on 102400 "$model" && grows "$model: 1,024 → 102,400 GPUs"
    done
    printf '\nNot folded, 1,024 ranks of 1,600 tasks go at %s million tasks a second, from the files to the report.\n' \
        "$(ratio 1.6384 "$long_seconds")"
}

reading
beside_the_peer
prefetching
growth
