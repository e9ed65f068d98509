#!/usr/bin/env bash
# Runs a command on two Open MPI ranks that can only talk over TCP: each has a network namespace and a host name of its
# own, on this machine. It needs root.
#
#   scripts/two-hosts.sh target/release/nimsieve sieve --heaps 2^24 --out runs/tcp
set -euo pipefail
# shellcheck source=scripts/lib/mpi.sh
source "$(dirname "$0")/lib/mpi.sh"
command -v ip >/dev/null || apt_install iproute2

host=nimsieve$$-
agent=$(mktemp)
trap 'ip netns del ${host}1; ip netns del ${host}2; rm "$agent"' EXIT
ip netns add ${host}1
ip netns add ${host}2
ip -n ${host}1 link add wire type veth peer name wire netns ${host}2
for number in 1 2; do
    ip -n $host$number address add 10.77.0.$number/24 dev wire
    ip -n $host$number link set wire up
    ip -n $host$number link set lo up
done

# In place of ssh: the only other host is the second.
cat >"$agent" <<AGENT
#!/bin/sh
shift
exec ip netns exec ${host}2 unshare --uts sh -c "hostname ${host}2; \$*"
AGENT
chmod +x "$agent"
ip netns exec ${host}1 mpirun --mca plm_rsh_agent "$agent" --host 10.77.0.1,10.77.0.2 --bind-to none \
    --mca pml ob1 --mca btl self,tcp -np 2 "$@"
