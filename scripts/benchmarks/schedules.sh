# Every schedule on five PyTorch models, at a loose and a tight memory limit, and how long `best` takes.
# Sourced by ../benchmark.sh, whose variables it uses.
# shellcheck shell=bash disable=SC2154

schedule_names=(serial program sink_waits raise_comms reorder_compute simple_overlap best)

value() {
    "$collsim" query "$1" --format csv | tail -n +2 | tr -d '"\r'
}

# A row for the runs of the last command.
row() {
    local last="from results where study_id = (select max(id) from studies)"
    printf '| %s | ' "$1"
    value "select printf('%.2f / %.2f%s |', step_time_us / 1e3, peak_memory_bytes / 1073741824.0,
        iif(fits, '', ' ✗')) as cell $last order by position" | tr '\n' ' '
    value "select printf('%.2f | %.1f%% |', lower_bound_us / 1e3, 100 * above_bound) $last and schedule = 'best'"
}

# The wall time of `best` alone, from reading the files to the report.
time_best() {
    local name=$1 TIMEFORMAT=%1R
    shift
    echo "| $name | $({ time "$collsim" simulate "$@" --schedule best --no-store >/dev/null 2>&1; } 2>&1) s |"
}

model() {
    local name=$1 nodes=$2 all tight
    all=$(IFS=, && echo "${schedule_names[*]}")
    set -- "$data/pytorch/graphs/$name".* --topology dgx-h100 --set "topology.nodes=$nodes"
    "$collsim" simulate "$@" --schedule "$all" >/dev/null 2>&1
    row "$name, $((8 * nodes)) GPUs | loose"
    tight=$(value "select peak_memory_bytes from runs where schedule = 'program' order by id desc limit 1")
    "$collsim" simulate "$@" --schedule "$all" --memory-limit "$tight" >/dev/null 2>&1
    row "| tight"
    time_best "$name" "$@" >>"$scratch/times"
}

schedules() {
    printf '\n| model | limit |%s bound | best above it |\n' "$(printf ' %s |' "${schedule_names[@]}")"
    echo '|---|---|---|---|---|---|---|---|---|---|---|'
    model fsdp 8
    model dp 2
    model tp_sp 1
    model fsdp_tp 4
    model moe 1

    # 20,000 layers of five tasks: an all-gather, a kernel, a reduce-scatter, and two waits.
    awk 'BEGIN {
        print "mesh: {dp: 16}\ntensors: {c0: {size: 8M}}\nops:"
        for (i = 1; i <= 20000; i++) {
            printf "- {id: g%d, op: all_gather, size: %dM}\n", i, 4 + i * 7 % 29
            printf "- {id: c%d, op: compute, inputs: [g%d, c%d], time: %d us, size: 8M}\n", i, i, i - 1, 100 + i * 37 % 400
            printf "- {op: reduce_scatter, inputs: [c%d], size: 8M}\n", i
        }
    }' >"$scratch/long.yaml"
    time_best "100,000 tasks" "$scratch/long.yaml" --topology dgx-h100 --set topology.nodes=2 >>"$scratch/times"
    printf '\n| workload | time of best |\n|---|---|\n'
    cat "$scratch/times"
}
