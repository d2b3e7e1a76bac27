#!/bin/bash
# Slurm's task prologue.

# Under slurmd's own narrow tree, a job's `srun` would have nodes forward to stale addresses.
echo "export SLURM_CONF=/etc/slurm/slurm.conf"

# Binds each rank of an `srun` to a core of the host, in rank order. Slurm's own binding would put
# the first rank of every node on the same core.
[[ ${SLURM_CPU_BIND_TYPE:-} != none && ${SLURM_STEP_ID:-} =~ ^[0-9]+$ ]] || exit 0

read -ra host_cpus </run/testbed-cpus
width=${SLURM_CPUS_PER_TASK:-1}
first=$((SLURM_PROCID * width))
for ((cpu = first; cpu < first + width; cpu++)); do
    list+=${list:+,}${host_cpus[cpu % ${#host_cpus[@]}]}
done
exec taskset --pid --cpu-list "$list" "$SLURM_TASK_PID" >/dev/null
