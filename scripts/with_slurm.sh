#!/usr/bin/env bash
# Run a command beside a one-node Slurm of its own, which ends with it:
#
#     sudo scripts/with_slurm.sh .venv/bin/pytest tests/runs/test_slurm.py
#
# Needs root, and Debian's slurm-wlm, munge and iproute2. The daemons live in their own network
# and process namespaces, where there is nothing but loopback.
set -euo pipefail

if [[ -z ${DIPEXP_PRIVATE_SLURM:-} ]]; then
    DIPEXP_PRIVATE_SLURM=$(mktemp -d)
    export DIPEXP_PRIVATE_SLURM
    trap 'rm -rf "$DIPEXP_PRIVATE_SLURM"' EXIT
    unshare --net --uts --pid --fork --mount-proc --kill-child "$0" "$@"
    exit
fi

state=$DIPEXP_PRIVATE_SLURM
export SLURM_CONF=$state/slurm.conf PATH=$PATH:/usr/sbin
ip link set lo up
# With no address but 127.0.0.1, glibc tells Slurm that the machine has no IPv4 at all.
ip address add 127.0.0.2/8 dev lo
hostname localhost

chmod 755 "$state"
(umask 077 && head -c 128 /dev/urandom >"$state/munge.key")
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --log-file="$state/munge.log" --seed-file="$state/munge.seed"

cat >"$SLURM_CONF" <<CONF
ClusterName=dipexp
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,bf_interval=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=64000
PartitionName=normal Nodes=localhost Default=YES PriorityTier=1
PartitionName=urgent Nodes=localhost PriorityTier=2
CONF
slurmctld
slurmd

for _ in $(seq 60); do
    if [[ $(sinfo --noheader --partition=normal --format=%T 2>/dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
echo "Slurm did not start:" >&2
tail -n 20 "$state"/slurm*.log >&2
exit 1
