"""The Slurm job that this process is in."""

import math
import os
import re
import time
from dataclasses import dataclass

from iorig.model.scheduler import JobStatus
from iorig.schedulers.slurm import commands
from iorig.schedulers.slurm.script import for_steps


@dataclass(frozen=True)
class SlurmAllocation:
    id: str
    node_name_variable = "SLURMD_NODENAME"

    def nodes(self) -> list[str]:
        return commands.host_names(os.environ.get("SLURM_JOB_NODELIST", ""))

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        return for_steps(inherited)

    def status(self) -> JobStatus:
        if not (entry := commands.job(self.id)):
            return JobStatus(0, ended_early=True)
        seconds_left = (entry.end_time or math.inf) - time.time()
        # Slurm refuses new steps from the end time on, up to 30 s before it ends the job.
        overdue = entry.state == "RUNNING" and seconds_left <= 0
        if overdue or entry.state == "TIMEOUT" or entry.reason == "TimeLimit":
            return JobStatus(0, out_of_time=True)
        return JobStatus(seconds_left, ended_early=entry.state not in ("RUNNING", "SUSPENDED"))

    def last_suspension(self) -> str:
        return commands.last_suspension(self.id)

    def advice_on_mpi(self, launcher: str) -> str:
        if not re.search(r"\bsrun\b", launcher):
            return ""
        named = re.search(r"--mpi[= ](\w+)", launcher)
        in_use = named[1] if named else commands.default_mpi_type() or "none"
        family = in_use.partition("_v")[0]
        others = [name for name in commands.mpi_types() if not name.startswith((family, "none"))]
        lacking = f"The engine's MPI does not seem to speak {in_use}. " if family != "none" else ""
        choice = f"Try another that this Slurm offers ({', '.join(others)}) with --set mpi=NAME. "
        return (
            f"Slurm and MPI must speak the same PMI. {lacking}{choice if others else ''}"
            "Open MPI needs to be built with PMIx, MPICH wants pmi2, and Cray's MPICH cray_shasta. "
            "Or make the site's `launcher` this MPI's own mpirun."
        )
