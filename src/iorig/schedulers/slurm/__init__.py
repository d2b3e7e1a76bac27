"""Slurm."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.files import publish
from iorig.model.manifest import Site
from iorig.model.scheduler import Checked, Job, JobSize, QueueFull, Scheduler, SchedulerError
from iorig.schedulers.slurm import commands
from iorig.schedulers.slurm.allocation import SlurmAllocation
from iorig.schedulers.slurm.commands import Partition, QueueEntry
from iorig.schedulers.slurm.requests import explain_refusal, sbatch_options
from iorig.schedulers.slurm.script import job_script, outside_the_job

_NODES_MISSING = ("ReqNodeNotAvail", "Nodes required for job are DOWN", "NodeDown")
# Slurm writes this to the log of a job that it ends. For scancel it names no cause, or a signal.
_ENDED_BY_SLURM = re.compile(
    r"\*\*\* JOB \S+ ON \S+ CANCELLED AT \S+(?: DUE TO (?!SIGNAL)([A-Z ]*[A-Z]))?", re.IGNORECASE
)


class Slurm:
    has_queue = True

    def check(self, site: Site, sizes: Sequence[JobSize], run: Path) -> Checked:
        versions = {"slurm": commands.version()}
        if sizes and (character := re.search(r"[\n%\\]", str(run))):
            raise InputError(
                f"Slurm cannot write a job's log below {str(run)!r}, as the path holds "
                f"{character[0]!r}. Give another --out."
            )
        for size in sizes:
            try:
                commands.try_submitting(sbatch_options(site, size))
            except QueueFull:
                return Checked(versions, queue_is_full=True)
            except SchedulerError as error:
                # Slurm queues such a job, until the nodes are back.
                if "Required node not available" not in str(error):
                    raise _refusal(site, size, error) from error
        return Checked(versions)

    def submit(self, site: Site, size: JobSize, command: Sequence[str], folder: Path) -> str:
        options = sbatch_options(site, size)
        options += [f"--chdir={folder}", "--output=%j.log", "--open-mode=append"]
        script = folder / f"nodes-{size.nodes}.sh"
        publish(script, job_script(command, options, os.environ))
        return commands.submit(script, options, outside_the_job(os.environ))

    def jobs(self, logs: Sequence[Path] = ()) -> list[Job]:
        listed = [_from_queue(entry) for entry in commands.our_jobs()]
        ids = {job.id for job in listed}
        return [_from_log(log) for log in logs if log.stem not in ids] + listed

    def cancel(self, job_ids: Sequence[str]) -> None:
        commands.cancel(job_ids)

    def allocation(self) -> SlurmAllocation | None:
        job_id = os.environ.get("SLURM_JOB_ID")
        return SlurmAllocation(job_id) if job_id else None


SCHEDULER: Scheduler = Slurm()


def _refusal(site: Site, size: JobSize, error: SchedulerError) -> InputError:
    partition = site.partition or os.environ.get("SBATCH_PARTITION", "")
    advice = explain_refusal(site, size, _visible_partitions(), partition) or (
        "Check `sinfo`, and the partition, account, qos, reservation, time_limit and "
        f"submit_arguments of site {site.name}."
    )
    return InputError(
        f"Slurm would refuse a job of {size.nodes} node(s) with {size.tasks_per_node} "
        f"task(s) each. {error}\n{advice}"
    )


def _from_queue(entry: QueueEntry) -> Job:
    is_cancelled = entry.state == "CANCELLED"
    return Job(
        id=entry.id,
        nodes=entry.nodes,
        folder=entry.folder,
        state=entry.phase,
        condition="cancelled" if is_cancelled else entry.condition,
        cannot_start=_too_few_nodes(entry),
    )


def _too_few_nodes(entry: QueueEntry) -> str:
    if entry.state != "PENDING" or not entry.reason.startswith(_NODES_MISSING):
        return ""
    shown = [each for each in _visible_partitions() if each.name in entry.partition.split(",")]
    in_service = sum(each.nodes_in_service for each in shown)
    if shown and in_service < entry.nodes:
        return f"{in_service} node(s) are in service. `sinfo -R` says why."
    return ""


def _from_log(log: Path) -> Job:
    if not log.exists():
        condition = f"cancelled before it started, or unable to start (`sacct -j {log.stem}`)"
    elif not (causes := _ENDED_BY_SLURM.findall(log.read_text(errors="replace"))):
        condition = "ended"
    else:
        condition = f"ended due to {causes[-1].lower()}" if causes[-1] else "cancelled"
    return Job(
        id=log.stem,
        nodes=0,
        folder=str(log.parent),
        state="ended" if condition.startswith("ended") else "cancelled",
        condition=condition,
    )


def _visible_partitions() -> list[Partition]:
    try:
        return commands.partitions()
    except SchedulerError:
        return []
