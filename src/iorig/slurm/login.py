"""All that is done on the cluster's login node. Arguments and results are plain records.

A site with a command prefix has these functions called from afar, through agent.py.
"""

import shutil
from pathlib import Path

from msgspec.structs import replace

from iorig.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Manifest, Stack
from iorig.model.outcome import Allocation
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.running import cleanup
from iorig.running.stack import observe_stack
from iorig.slurm import commands, copying
from iorig.slurm.commands import Job, SlurmError
from iorig.slurm.quota import refuse_over_quota
from iorig.slurm.requests import refuse_misfits, sbatch_options, shapes
from iorig.slurm.submission import Submission, jobs_of

COPIES = ".iorig/runs"
"""Where, in the home folder of a cluster behind a prefix, the copies of run directories live."""
IMAGES = ".iorig/images"
"""And those of images, each named by its digest."""


def observe(manifest: Manifest, plan: Plan, needed_bytes: int, run: str) -> Stack:
    slurm_version = commands.version()
    stack = observe_stack(manifest, plan, needed_bytes, _path(run))
    refuse_over_quota(stack, needed_bytes)
    return replace(stack, versions=stack.versions | {"slurm": slurm_version})


def check_requests(manifest: Manifest, plan: Plan, run: str) -> None:
    """Has Slurm judge every job before any is queued."""
    for character in "\n%\\":
        if character in str(_path(run)):
            raise InputError(
                f"Slurm cannot write a job's log below {run!r}, as the path holds {character!r}. "
                "Give another --out."
            )
    site = manifest.site
    wanted = shapes(point for point in plan.points if not point.skipped)
    refuse_misfits(site, wanted, commands.partitions())
    for shape in wanted:
        try:
            commands.try_submitting(sbatch_options(site, shape))
        except SlurmError as error:
            # Slurm queues such a job, until the nodes are back.
            if "Required node not available" in str(error):
                continue
            raise InputError(
                f"Slurm would refuse a job of {shape.nodes} node(s) with {shape.tasks_per_node} "
                f"task(s) each. {error}\nCheck `sinfo`, and the partition, account, qos, "
                f"reservation, time_limit and submit_arguments of site {site.name}."
            ) from error


def submit(run: str) -> list[str]:
    return Submission.begin(RunDirectory(_path(run))).submit()


def submit_again(run: str, nodes: int) -> list[str]:
    """Stands in for a job that could not submit its own successor."""
    submission = Submission.latest(RunDirectory(_path(run)))
    return submission.submit(nodes) if submission else []


def jobs(run: str) -> list[Job]:
    return jobs_of(RunDirectory(_path(run)), commands.our_jobs())


def nodes_in_service(partition: str) -> int:
    names = partition.split(",")
    return sum(each.nodes_in_service for each in commands.partitions() if each.name in names)


def cancel(job_ids: list[str]) -> None:
    commands.cancel(job_ids)


def sweep(allocations: list[Allocation]) -> None:
    cleanup.sweep(allocations)


def list_files(run: str) -> dict[str, int]:
    return copying.sizes(_path(run))


def read_files(run: str, names: list[str]) -> dict[str, bytes]:
    return copying.read(_path(run), names)


def write_files(run: str, files: dict[str, bytes]) -> None:
    copying.write(_path(run), files)


def remove_copy(key: str) -> None:
    shutil.rmtree(Path.home() / COPIES / Path(key).name, ignore_errors=True)


def find_image(sha256: str) -> str:
    """The path of the copy, or nothing if there is no sound one."""
    path = _path(f"{IMAGES}/{sha256}.sif")
    return str(path) if path.is_file() and file_sha256(path) == sha256 else ""


def add_to_image(draft: str, piece: bytes) -> None:
    _path(IMAGES).mkdir(parents=True, exist_ok=True)
    with _path(f"{IMAGES}/{draft}.part").open("ab") as file:
        file.write(piece)


def finish_image(draft: str, sha256: str) -> str:
    path = _path(f"{IMAGES}/{draft}.part")
    if file_sha256(path) != sha256:
        path.unlink()
        raise InputError("the image changed while it was being copied. Try again.")
    return str(path.replace(path.with_name(f"{sha256}.sif")))


def _path(run: str) -> Path:
    """A relative path starts at the home folder."""
    return (Path.home() / run).resolve()
