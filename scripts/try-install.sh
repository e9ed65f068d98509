#!/usr/bin/env bash
# Installs the last commit from its package and from git, with and without MPI, and runs the main job with each program
# outside the checkout. LOG2_HEAPS=22 makes the runs short.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/mpi.sh
provide_mpi

repository=$PWD log2_heaps=${LOG2_HEAPS:-26} work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One target directory, so that the dependencies are built once.
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR
cargo package --locked --no-verify
tar -xf "$CARGO_TARGET_DIR/package/nimsieve-$(cargo pkgid | sed 's/.*[#@]//').crate" -C "$work"
cd "$work"

for source in "--path=$(echo "$work"/nimsieve-*)" "--git=file://$repository"; do
    for features in "" mpi; do
        cargo install --quiet --locked --force --root installed --features "$features" "$source"
        installed/bin/nimsieve --version
        ${features:+mpirun --bind-to none -np 2} installed/bin/nimsieve sieve --heaps "2^$log2_heaps" --out run
        digest=$(installed/bin/nimsieve export run --format u16le | sha256sum)
        grep -q "\"$((1 << log2_heaps))\": \"${digest%% *}\"" "$repository/tests/data/grundy.json"
        say "${source%%=*} ${features:-without mpi}: the digest is the reference one"
        rm -r run
    done
done
