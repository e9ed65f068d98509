# shellcheck shell=bash
# What the benchmarks share. Source it from the repository's root.

export LC_ALL=C
# Open MPI: skip the search for network hardware, which one machine does not need.
export OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure NAME REPEATS COMMAND...: runs a job into $work/NAME. Prints its best wall-clock seconds, and the peak KiB of
# any one process.
measure() {
    python3 scripts/measure.py "$2" "$work/$1" "${@:3}" --out "$work/$1"
}

# ratio LABEL TARGET SLOW FAST [SCALE]: prints SCALE times the ratio of two measurements.
ratio() {
    awk -v label="$1" -v target="$2" -v slow="${3% *}" -v fast="${4% *}" -v peak="${4#* }" -v scale="${5:-1}" 'BEGIN {
        printf "%-44s %7.2f s, %6.2f s: %6.2f times (target %s); %d MiB\n", label, slow, fast, scale * slow / fast, target, peak / 1024
    }'
}
