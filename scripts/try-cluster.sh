#!/usr/bin/env bash
# Tries the cluster set-ups that one machine can stand in for, and checks their values against the reference digests:
# jobs/slurm.sh through a signal, a requeue and a resume on a real single-node Slurm; and two hosts over TCP.
# It needs root and Open MPI, and keeps its daemons in a network namespace of their own.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/lib/mpi.sh

# check RUN LOG2_HEAPS
check() {
    local digest
    digest=$("$NIMSIEVE" export "$1" --format u16le | sha256sum)
    grep -q "\"$((1 << $2))\": \"${digest%% *}\"" tests/data/grundy.json
    say "$(basename "$1"): the digest of 2^$2 values is the reference one"
}

# eventually COMMAND...
eventually() {
    for _ in {1..1500}; do
        "$@" && return
        sleep 0.2
    done
    say "waited five minutes in vain for: $*" && cat "$work"/*.log >&2 && return 1
}

job_is() { scontrol show job "$job" | grep -q "JobState=$1"; }
node_is_idle() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }

start_slurm() {
    # Slurm's name lookups want an address besides the loopback one.
    ip link set lo up
    ip link add near type veth peer name far
    ip address add 10.77.9.1/24 dev near
    ip link set near up && ip link set far up
    export SLURM_CONF=$work/slurm.conf
    cat >"$SLURM_CONF" <<CONF
ClusterName=trial
SlurmctldHost=$(hostname -s)(127.0.0.1)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work
SlurmdSpoolDir=$work
SlurmctldPidFile=$work/controller.pid
SlurmdPidFile=$work/node.pid
ProctrackType=proctrack/linuxproc
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
CONF
    mungekey --create --keyfile "$work/key"
    munged --foreground --key-file "$work/key" --socket "$work/munge.socket" --pid-file "$work/munge.pid" \
        --seed-file "$work/seed" 2>"$work/munge.log" &
    eventually test -S "$work/munge.socket"
    slurmctld -D 2>"$work/controller.log" &
    slurmd -D 2>"$work/node.log" &
    eventually node_is_idle
}

if [[ ${1:-} != --in-namespace ]]; then
    apt_install slurm-wlm munge iproute2
    build_with_mpi
    NIMSIEVE=$nimsieve exec unshare --net scripts/try-cluster.sh --in-namespace
fi

work=$(mktemp -d)
chmod 755 "$work"
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT

scripts/two-hosts.sh "$NIMSIEVE" sieve --heaps 2^22 --threads 1 --out "$work/two-hosts"
check "$work/two-hosts" 22

start_slurm
job=$(sbatch --parsable --ntasks=2 --output="$work/job.log" jobs/slurm.sh jobs/quick-start.toml --out "$work/slurm")
eventually grep -qs "a second" "$work/job.log"
scancel --batch --signal=USR1 "$job"
eventually job_is PENDING
# A requeued job would wait two minutes, and one released at once may fail to start.
sleep 8
scontrol update job="$job" StartTime=now
eventually job_is COMPLETED
grep -E "stopped early|resuming at" "$work/job.log"
grep -q "resuming at" "$work/job.log"
check "$work/slurm" 26
