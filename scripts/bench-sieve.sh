#!/usr/bin/env bash
# The sieve on Grundy's game beside the classic engine, whole process, on one core and on two. Run it on a quiet machine.
# Each time is the best of REPEATS (default 1). The run over TCP needs root. `cargo bench` measures the stages.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/mpi.sh
source scripts/lib/measure.sh
build_with_mpi
repeats=${REPEATS:-1}
sieve=("$nimsieve" sieve --heaps 2^27)

# compare NAME LABEL TARGET COMMAND...: against one thread and against classic, once the files are seen to be the same.
compare() {
    local took
    took=$(measure "$1" "$repeats" "${@:4}")
    cmp "$work/one/manifest.json" "$work/$1/manifest.json"
    ratio "one thread / $2" "$3" "$one" "$took"
    ratio "classic / $2, a heap" 48 "$classic" "$took" 64
    rm -r "${work:?}/$1"
}

classic=$(measure classic "$repeats" "$nimsieve" sieve --heaps 2^21 --engine classic --threads 1)
one=$(measure one "$repeats" "${sieve[@]}" --threads 1)
ratio "classic to 2^21 / one thread to 2^27, a heap" 30 "$classic" "$one" 64
compare threads "two threads" 1.6 "${sieve[@]}" --threads 2
compare ranks "two ranks" 1.6 mpirun -np 2 "${sieve[@]}" --threads 1
if ((EUID == 0)); then
    compare tcp "two ranks over TCP" 1.4 scripts/two-hosts.sh "${sieve[@]}" --threads 1
fi
small=$(measure small "$repeats" "$nimsieve" sieve --heaps 2^20 --threads 1)
echo "2^20 heaps on one thread: ${small% *} s (target under 3)"
cat "$work"/one/shards/* | wc -c | awk '{ printf "shards: %.2f bits a value (target at most 6.8)\n", 8 * $1 / 2^27 }'
