#!/usr/bin/env bash
# The tree sweep beside the plain recurrence, on one core and on two. Run it on a quiet machine.
# The plain recurrence at n = 2000 takes some minutes: PLAIN_N=1000 compares at a smaller n, and PLAIN_N=0 skips it.
# Each short time is the best of REPEATS (default 3).
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/mpi.sh
source scripts/lib/measure.sh
build_with_mpi
plain_n=${PLAIN_N:-2000}
sweep=("$nimsieve" trees --max-n)

# compare LABEL TARGET SLOW FAST: the ratio of two measurements, once their tables are seen to be the same.
compare() {
    diff -r "$work/$3/tables" "$work/$4/tables" >&2
    ratio "$@"
}

for _ in $(seq "${REPEATS:-3}"); do
    ((plain_n == 0)) || measure fast "${sweep[@]}" "$plain_n" --threads 1
    measure one "${sweep[@]}" 4000 --threads 1
    measure threads "${sweep[@]}" 4000 --threads 2
    measure ranks mpirun -np 2 "${sweep[@]}" 4000 --threads 1
done
if ((plain_n > 0)); then
    measure plain "${sweep[@]}" "$plain_n" --threads 1 --engine naive
    compare "n = $plain_n: plain recurrence / sweep" "80 at n = 2000" plain fast
fi
compare "n = 4000: one thread / two threads" 1.6 one threads
compare "n = 4000: one rank / two ranks" 1.6 one ranks

measure large "${sweep[@]}" 10000 --threads 2
echo "n = 10000 on two threads: $(best large) s, $(peak large) MiB (target under 1024)"
measure small "${sweep[@]}" 2000
echo "tables to n = 2000: $(cat "$work"/small/tables/* | wc -c) bytes (target under 1000000)"
