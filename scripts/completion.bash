# Bash completion for collsim. It asks the program for its commands, options and shipped names.
# shellcheck shell=bash

_collsim_names() {
    "$1" "$2" list --format csv 2>/dev/null | sed -e 1d -e 's/,.*//'
}

_collsim() {
    local program=$1 word=$2 previous=$3 commands command choices='' depth=1
    # Bash splits --option=value into three words.
    [ "$word" != = ] || word=''
    [ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    commands=$("$program" --help 2>/dev/null | sed -n '/^Example/q; s/^  \([a-z]*\( [a-z][a-z]*\)\{0,1\}\)  .*/\1/p')
    command=${COMP_WORDS[1]}
    if [[ $'\n'$commands == *$'\n'"$command "* ]]; then
        command+=" ${COMP_WORDS[2]-}" depth=2
    fi
    if [ "$COMP_CWORD" -eq 1 ]; then
        choices="$(cut -d ' ' -f 1 <<<"$commands" | uniq) --help --version"
    elif [ "$COMP_CWORD" -eq "$depth" ]; then
        choices=$(sed -n "s/^${COMP_WORDS[1]} //p" <<<"$commands")
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[@]:1:depth}" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    else
        case $previous in
        -t | --topology) choices=$(_collsim_names "$program" topology) ;;
        --format) choices='table json csv' ;;
        --schedule) choices='program serial sink_waits raise_comms reorder_compute simple_overlap best' ;;
        --estimator) choices='fitted nccl inductor-2.9 inductor-2.14' ;;
        -*) ;;
        *)
            case $command in
            simulate | inspect | sweep | plan) choices=$(_collsim_names "$program" workload) ;;
            'topology show') choices=$(_collsim_names "$program" topology) ;;
            estimate | 'plot bandwidth') choices='all_reduce all_gather reduce_scatter all_to_all broadcast reduce send_recv' ;;
            esac
            ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _collsim collsim
