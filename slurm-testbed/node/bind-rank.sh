#!/bin/bash
# Slurm's task prologue. Binds each rank of an `srun` to a core of its node's share of the host.
# Slurm's own binding would put the first rank of every node on the same core.
[[ ${SLURM_CPU_BIND_TYPE:-} != none && ${SLURM_STEP_ID:-} =~ ^[0-9]+$ ]] || exit 0

read -r cpus_per_node host_cpus </run/testbed-cpus
read -ra host_cpus <<<"$host_cpus"
width=${SLURM_CPUS_PER_TASK:-1}
first=$(((${SLURMD_NODENAME#node} - 1) * cpus_per_node + SLURM_LOCALID * width))
for ((cpu = first; cpu < first + width; cpu++)); do
    list+=${list:+,}${host_cpus[cpu % ${#host_cpus[@]}]}
done
exec taskset --pid --cpu-list "$list" "$SLURM_TASK_PID" >/dev/null
