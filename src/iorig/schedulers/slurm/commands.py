"""Speaks to the Slurm that is on this machine's PATH."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from iorig.model.scheduler import NotInstalled, QueueFull, SchedulerError
from iorig.system.process import ToolMissing, ToolTimedOut, run_tool

JOB_NAME = "iorig"

_TIMEOUT_S = 300
_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"),
}
_OUT_OF_SERVICE = re.compile(r"down|drain|fail|inval|unknown|future|.*\*")
_TIME = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)")
# As in QOSMaxSubmitJobPerUserLimit and AssocGrpSubmitJobsLimit.
_SUBMIT_LIMIT = re.compile(r"(?:Max|Grp)Submit")
# These hide jobs and nodes from a query, or change how it prints them.
_QUERY_VARIABLES = ("SQUEUE_", "SINFO_", "SCANCEL_")


class QueueEntry(Struct, frozen=True):
    id: str
    state: str
    nodes: int
    partition: str
    end_time: int | None
    """Seconds since the epoch."""
    reason: str
    folder: str

    @property
    def phase(self) -> Literal["pending", "running", "cancelled", "ended"]:
        if self.state in _ENDED:
            return "cancelled" if self.state == "CANCELLED" else "ended"
        return "pending" if self.state == "PENDING" else "running"

    @property
    def condition(self) -> str:
        return self.state.lower() + (f" ({self.reason})" if self.reason != "None" else "")


class Partition(Struct, frozen=True):
    name: str
    is_default: bool
    nodes: int
    nodes_in_service: int
    cpus_per_node: int
    """Of its largest node, as is the memory."""
    memory_mib: int
    time_limit_s: int | None


def version() -> str:
    return _run(["sinfo", "--version"]).split()[-1]


def mpi_types() -> list[str]:
    """The values that `srun --mpi=` takes here."""
    # Before Slurm 22.05 they are printed as messages.
    listing = _run(["srun", "--mpi=list"], with_messages=True)
    return re.findall(r"^(?:srun: |\s+)(\w+)$", listing, re.MULTILINE)


def default_mpi_type() -> str:
    setting = re.search(
        r"^MpiDefault\s*= (\w+)", _run(["scontrol", "show", "config"]), re.MULTILINE
    )
    return setting[1] if setting else ""


def partitions() -> list[Partition]:
    """Hidden ones too. Under PrivateData this fails, or lists none."""
    listing = _run(["sinfo", "--noheader", "--all", "--exact", "--format=%P|%T|%D|%c|%m|%l"])
    groups: dict[str, list[list[str]]] = {}
    for name, *figures in (line.split("|") for line in listing.splitlines() if "|" in line):
        groups.setdefault(name, []).append(figures)
    return [
        Partition(
            name=name.removesuffix("*"),
            is_default=name.endswith("*"),
            nodes=sum(_number(row[1]) for row in rows),
            nodes_in_service=sum(
                _number(row[1]) for row in rows if not _OUT_OF_SERVICE.match(row[0])
            ),
            cpus_per_node=max(_number(row[2]) for row in rows),
            memory_mib=max(_number(row[3]) for row in rows),
            time_limit_s=parse_time(rows[0][4]),
        )
        for name, rows in groups.items()
    ]


def our_jobs() -> list[QueueEntry]:
    """This user's jobs that iorig submitted, and those of them that ended in the last minutes."""
    return _jobs(f"--user={os.getuid()}", f"--name={JOB_NAME}")


def job(job_id: str) -> QueueEntry | None:
    try:
        return next(iter(_jobs(f"--jobs={job_id}")), None)
    except SchedulerError as error:
        if "Invalid job id" in str(error):
            return None
        raise


def submit(script: Path, options: Sequence[str], environment: Mapping[str, str]) -> str:
    # With several clusters, the id is followed by the cluster's name.
    return _sbatch(["--parsable", *options, str(script)], environment).split()[-1].partition(";")[0]


def try_submitting(options: Sequence[str]) -> None:
    """Raises whatever Slurm would say against such a job, and queues nothing."""
    _sbatch(["--test-only", *options, "--wrap=true"])


def last_suspension(job_id: str) -> str:
    """A text that changes whenever the job is suspended or resumed."""
    shown = re.search(r"\bSuspendTime=(\S+)", _run(["scontrol", "show", "job", job_id]))
    return shown[1] if shown else ""


def cancel(job_ids: Sequence[str]) -> None:
    if job_ids:
        _run(["scancel", "--quiet", *job_ids])


def host_names(node_list: str) -> list[str]:
    return _run(["scontrol", "show", "hostnames", node_list]).split()


def parse_time(text: str) -> int | None:
    """Seconds in a time as Slurm prints it; None for `UNLIMITED` and its like."""
    match = _TIME.fullmatch(text)
    if not match:
        return None
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _jobs(*selection: str) -> list[QueueEntry]:
    query = ["squeue", "--noheader", "--all", "--states=all", "--format=%i|%T|%D|%P|%e|%r|%Z"]
    rows = (line.split("|", 6) for line in _run([*query, *selection]).split("\n"))
    jobs = [
        QueueEntry(job_id, state, _number(nodes), partition, _number(end) or None, reason, folder)
        for job_id, state, nodes, partition, end, reason, folder in (r for r in rows if len(r) == 7)
    ]
    return sorted(jobs, key=lambda each: _number(each.id))


def _number(text: str) -> int:
    digits = re.match(r"\d+", text)
    return int(digits[0]) if digits else 0


def _sbatch(arguments: Sequence[str], environment: Mapping[str, str] = os.environ) -> str:
    try:
        return _run(["sbatch", *arguments], environment)
    except SchedulerError as error:
        # With no job of the user's in the queue, waiting would not help.
        if _SUBMIT_LIMIT.search(str(error)) and _run(
            ["squeue", "--noheader", "--all", f"--user={os.getuid()}", "--format=%i"]
        ):
            raise QueueFull(str(error)) from error
        raise


def _run(
    command: Sequence[str],
    variables: Mapping[str, str] = os.environ,
    *,
    with_messages: bool = False,
) -> str:
    environment = {
        name: value for name, value in variables.items() if not name.startswith(_QUERY_VARIABLES)
    }
    try:
        done = run_tool(
            command, env=environment | {"SLURM_TIME_FORMAT": "%s"}, timeout_s=_TIMEOUT_S
        )
    except ToolMissing:
        raise NotInstalled(
            f"this site uses Slurm, and `{command[0]}` is not on the PATH. Run this on the "
            "cluster's login node, or try --site testbed (docs/how-to/testbed.md)."
        ) from None
    except ToolTimedOut as error:
        raise SchedulerError(str(error)) from None
    if done.returncode:
        cause = " ".join(done.stderr.split()) or f"exit status {done.returncode}"
        raise SchedulerError(f"`{command[0]}` failed: {cause}")
    return os.fsdecode(done.stdout_bytes) + done.stderr * with_messages
