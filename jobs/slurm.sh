#!/usr/bin/env bash
# Runs a job file under Slurm for as many time slots as it takes. Five minutes before a slot ends, the job commits and
# puts itself back in the queue. Set the resources to suit, then:
#
#   sbatch jobs/slurm.sh jobs/grundy-2p35.toml
#
#SBATCH --job-name=nimsieve --nodes=1 --ntasks=4 --time=24:00:00
#SBATCH --signal=B:USR1@300 --requeue --open-mode=append
set -u

# Slurm signals this shell alone, and a shell runs a trap only while it waits for a background job.
mpirun --bind-to none "${NIMSIEVE:-nimsieve}" run "$@" &
launcher=$!
trap 'interrupted=yes; kill -USR1 $launcher' USR1
interrupted=yes
while [[ $interrupted ]]; do
    interrupted=
    wait $launcher
    status=$?
done

# 75 means stopped early, with everything committed.
if ((status == 75)); then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
