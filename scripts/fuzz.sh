#!/usr/bin/env bash
# Fuzzes the parsers for SECONDS (default 60) with libFuzzer, overflow checks on. It needs zstd and a C++ compiler.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}
corpus=$target/fuzz-corpus fixtures=tests/data/format-1

cargo rustc --release --locked --example fuzz --features fuzz -- -C opt-level=1 -C overflow-checks -C debug-assertions \
    -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4 \
    -C llvm-args=-sanitizer-coverage-inline-8bit-counters -C llvm-args=-sanitizer-coverage-trace-compares

# seed PARSER: one input for it, from stdin.
seed() { { printf %s "$1" && cat; } >"$corpus/seed-$1"; }
mkdir -p "$corpus"
printf '1,000..2^26' | seed n
printf '4.07' | seed g
printf 'game;note\r\n0.7?;a\nkayles # b\n' | seed l
printf 'from,to\na,b\nb c\na = blue\n' | seed e
cat $fixtures/sieve/shards/* | seed s
zstd -dc $fixtures/restart-points/restarts/*1050000.restart | seed r
cat $fixtures/trees/tables/* | seed t
seed m <$fixtures/sieve/manifest.json
"$target/release/examples/fuzz" "$corpus" -max_total_time="${1:-60}" -artifact_prefix="$target/" -print_final_stats=1
