"""A job's script, and the environments in which it is submitted and starts its steps. Pure."""

import re
import shlex
from collections.abc import Mapping, Sequence

# Under --export=NONE a job would lack these, and not find the Python, engine or partition
# that were checked on the login node.
_CARRIED = re.compile(
    r"HOME|PATH|LD_LIBRARY_PATH|PYTHONPATH|SPACK_ENV|SPACK_ROOT|IORIG_SHARED_HOST|IORIG_EMULATED"
    r"|IORIG_LINK_BANDWIDTH"
    r"|SLURM_CONF|SBATCH_(?:PARTITION|ACCOUNT|QOS|RESERVATION)"
)
_OF_THE_JOB = re.compile(
    r"SLURM_(?:JOB_?|NNODES|NODELIST|NODE_ALIASES|NTASKS|NPROCS|TASKS_PER_NODE|CPUS_ON_NODE"
    r"|MEM_PER_|RESTART_COUNT)"
)
_OF_THE_STEP = ("SLURM_CPU_BIND", "SLURM_STEP_", "PMI_", "PMIX_")


def job_script(command: Sequence[str], options: list[str], environment: Mapping[str, str]) -> bytes:
    lines = [
        # dash would drop the functions that bash exports, `module` and `spack` among them.
        "#!/usr/bin/env bash",
        *(f"# {line}" for line in f"sbatch {shlex.join(options)}".split("\n")),
        *(
            f"export {name}={shlex.quote(value)}"
            for name, value in sorted(environment.items())
            if _CARRIED.fullmatch(name)
        ),
        f"exec {shlex.join(command)}\n",
    ]
    return "\n".join(lines).encode(errors="surrogateescape")


def outside_the_job(environment: Mapping[str, str]) -> dict[str, str]:
    """Slurm does not reset all that describes a job in the one that it submits."""
    return {name: value for name, value in environment.items() if not _OF_THE_JOB.match(name)}


def for_steps(environment: Mapping[str, str]) -> dict[str, str]:
    """srun inherits a job's --export=NONE, which would leave the ranks without a PATH."""
    kept = {name: value for name, value in environment.items() if name != "SRUN_EXPORT_ENV"}
    kept["SLURM_EXPORT_ENV"] = "ALL"
    if "SLURM_STEP_ID" not in kept:
        return kept
    # Under `srun --pty`, the shell's step holds the CPUs and passes on its own binding.
    kept = {name: value for name, value in kept.items() if not name.startswith(_OF_THE_STEP)}
    return kept | {"SLURM_OVERLAP": "1"}
