#!/usr/bin/env bash
# Builds nimsieve with MPI, installing what is missing, and runs it on RANKS ranks from the repository's root:
#
#   scripts/mpirun.sh 2 run jobs/quick-start.toml
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/mpi.sh

(($# >= 2)) || { say "usage: scripts/mpirun.sh RANKS SUBCOMMAND..." && exit 2; }
build_with_mpi
exec mpirun --bind-to none -np "$1" "$nimsieve" "${@:2}"
