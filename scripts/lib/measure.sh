# shellcheck shell=bash
# What the benchmarks share. Source it from the repository's root.

export LC_ALL=C
# Open MPI: skip the search for network hardware, which one machine does not need.
export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# clock NAME COMMAND...: adds a run to the times of NAME.
clock() { python3 scripts/measure.py "${@:2}" >>"$work/$1.times"; }

# measure NAME COMMAND...: the same for a job, which starts afresh in $work/NAME.
measure() {
    rm -rf "${work:?}/$1"
    clock "$@" --out "$work/$1"
}

# Of all the runs of NAME: the least and the most wall-clock seconds, and the most MiB that any one process held.
best() { cut -d' ' -f1 "$work/$1.times" | sort -n | head -1; }
worst() { cut -d' ' -f1 "$work/$1.times" | sort -n | tail -1; }
peak() { cut -d' ' -f2 "$work/$1.times" | sort -n | tail -1; }

# ratio LABEL TARGET SLOW FAST [SCALE]: prints SCALE times the ratio of two names' best times.
ratio() {
    printf '%-44s %7.2f s, %6.2f s (worst %.2f): %6.2f times (target %s); %d MiB\n' "$1" "$(best "$3")" "$(best "$4")" \
        "$(worst "$4")" "$(awk "BEGIN { print ${5:-1} * $(best "$3") / $(best "$4") }")" "$2" "$(peak "$4")"
}
