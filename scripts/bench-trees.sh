#!/usr/bin/env bash
# Measures the tree sweep against its targets. Run it on a quiet machine.
#
#   scripts/bench-trees.sh [NIMSIEVE]     default: target/release/nimsieve; build it with --features mpi for the ranks
#
# The plain recurrence at n = 2000 takes three or four minutes. PLAIN_N=1000 compares at a smaller n, and PLAIN_N=0 skips
# it. Times are wall-clock, for the whole command; each short one is the best of REPEATS (default 3).
set -euo pipefail
export LC_ALL=C

nimsieve=${1:-target/release/nimsieve}
plain_n=${PLAIN_N:-2000}
repeats=${REPEATS:-3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Open MPI: allow root, and skip the search for network hardware, which one machine does not need.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}

# measure NAME REPEATS COMMAND...: runs a sweep into $work/NAME, and prints the best time and the peak memory in KiB.
measure() {
    python3 - "$work/$1" "${@:2}" <<'PYTHON'
import resource, shutil, subprocess, sys, time
out, repeats, *command = sys.argv[1:]
times = []
for _ in range(int(repeats)):
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    run = subprocess.run([*command, "--out", out], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    times.append(time.perf_counter() - start)
    if run.returncode:
        sys.exit(run.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(f"{min(times):.2f}", peak // 1024 if sys.platform == "darwin" else peak)
PYTHON
}

# compare LABEL TARGET SLOW FAST: the ratio of two measurements, once their tables are seen to be the same.
compare() {
    diff -r "$work/$3/tables" "$work/$4/tables" >&2
    awk -v label="$1" -v target="$2" -v slow="${!3% *}" -v fast="${!4% *}" \
        'BEGIN { printf "%-42s %7.2f s / %5.2f s = %6.2f  (target %s)\n", label, slow, fast, slow / fast, target }'
}

sweep=("$nimsieve" trees --max-n)

if ((plain_n > 0)); then
    fast=$(measure fast "$repeats" "${sweep[@]}" "$plain_n" --threads 1)
    plain=$(measure plain 1 "${sweep[@]}" "$plain_n" --threads 1 --engine naive)
    compare "n = $plain_n, plain recurrence / sweep" "80 at n = 2000" plain fast
fi

one=$(measure one "$repeats" "${sweep[@]}" 4000 --threads 1)
threads=$(measure threads "$repeats" "${sweep[@]}" 4000 --threads 2)
compare "n = 4000, one thread / two threads" 1.6 one threads
if ranks=$(measure ranks "$repeats" mpirun -np 2 "${sweep[@]}" 4000 --threads 1); then
    compare "n = 4000, one rank / two ranks" 1.6 one ranks
else
    echo "n = 4000, two ranks: not run. It needs mpirun and a build with --features mpi"
fi

large=$(measure large 1 "${sweep[@]}" 10000 --threads 2)
printf '%-42s %7.2f s, %d MiB at most  (target under 1024 MiB)\n' "n = 10000, two threads" "${large% *}" $((${large#* } / 1024))

measure small 1 "${sweep[@]}" 2000 >/dev/null
printf '%-42s %d bytes  (target under 1000000)\n' "n = 2000, tables" "$(cat "$work"/small/tables/* | wc -c)"
