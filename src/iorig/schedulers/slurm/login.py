"""All that is done on the cluster's login node. Arguments and results are plain records.

A site with a command prefix has these functions called from afar, through agent.py.
"""

import os
import re
import shutil
import string
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Manifest, Stack
from iorig.model.outcome import Allocation
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.remote import copying
from iorig.running import cleanup
from iorig.running.stack import observe_stack
from iorig.schedulers.slurm import commands, endings, journal
from iorig.schedulers.slurm.commands import Job, Partition, QueueFull, SlurmError
from iorig.schedulers.slurm.requests import misfit, sbatch_options, shapes
from iorig.schedulers.slurm.submission import Note, Queued, Submission, jobs_of
from iorig.system.quota import refuse_over_quota

DEFAULT_HOME = ".iorig"
"""Where a cluster behind a prefix keeps copies, from its user's home folder."""
RUNS = "runs"
IMAGES = "images"
"""Each is named by its digest."""
COPIES = f"{DEFAULT_HOME}/{RUNS}"


def observe(manifest: Manifest, plan: Plan, needed_bytes: int, run: str) -> Stack:
    slurm_version = commands.version()
    stack = observe_stack(manifest, plan, needed_bytes, _path(run), registry.programs())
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
    for shape in shapes(point for point in plan.points if not point.skipped):
        try:
            commands.try_submitting(sbatch_options(site, shape))
        except QueueFull:
            return
        except SlurmError as error:
            # Slurm queues such a job, until the nodes are back.
            if "Required node not available" in str(error):
                continue
            partition = site.partition or os.environ.get("SBATCH_PARTITION", "")
            advice = misfit(site, shape, _visible_partitions(), partition) or (
                "Check `sinfo`, and the partition, account, qos, reservation, time_limit and "
                f"submit_arguments of site {site.name}."
            )
            raise InputError(
                f"Slurm would refuse a job of {shape.nodes} node(s) with {shape.tasks_per_node} "
                f"task(s) each. {error}\n{advice}"
            ) from error


def begin(run: str) -> str:
    """Returns the new submission's folder, within the run directory."""
    return str(Submission.begin(RunDirectory(_path(run))).folder.relative_to(_path(run)))


def submit_next(run: str) -> Queued | None:
    """For when no job of the run is live."""
    return endings.submit_next(_submission(run), jobs(run))


def submit_all(run: str) -> list[Queued]:
    """For a run that nobody waits for, since on some clusters no job may submit another."""
    return _submission(run).submit()


def has_room_for_next(run: str) -> bool:
    """Whether the job in the queue, which counts until it has ended, may submit another."""
    submission = _submission(run)
    try:
        for shape in submission.shapes_to_come()[-1:]:
            commands.try_submitting(sbatch_options(submission.run.manifest().site, shape))
    except SlurmError as error:
        return not isinstance(error, QueueFull)
    return True


def jobs(run: str) -> list[Job]:
    return jobs_of(RunDirectory(_path(run)), commands.our_jobs())


def read_journal(folder: str, offset: int) -> journal.News:
    return journal.read(Path.home() / folder, offset)


def nodes_in_service(partition: str) -> int | None:
    """None if sinfo does not show the partition."""
    shown = [each for each in _visible_partitions() if each.name in partition.split(",")]
    return sum(each.nodes_in_service for each in shown) if shown else None


def give_up(run: str, note: Note) -> None:
    _submission(run).leave(note)
    commands.cancel([note.job])


def cancel_jobs(run: str) -> list[str]:
    """Returns those that were live. The notes come first, so that no job submits another."""
    live = [job for job in jobs(run) if job.live]
    for job in live:
        # A full disk must not keep a job running.
        with suppress(OSError):
            Submission(Path(job.folder)).leave(Note("cancelled", job.id, "cancelled", job.nodes))
    commands.cancel([job.id for job in live])
    return [job.id for job in live]


def sweep(allocations: list[Allocation]) -> None:
    cleanup.sweep(allocations)


def list_files(run: str, folders: list[str]) -> dict[str, int]:
    return copying.sizes(_path(run), folders)


def read_files(run: str, names: list[str]) -> dict[str, bytes]:
    return copying.read(_path(run), names)


def write_files(run: str, files: dict[str, bytes]) -> None:
    copying.write(_path(run), files)


def iorig_home(setting: str) -> str:
    """The folder for copies of runs and images: the site's, or $IORIG_HOME, or ~/.iorig."""
    filled = {name: value for name, value in os.environ.items() if value}
    folder = string.Template(setting).safe_substitute(filled)
    if unset := re.search(r"\$\{?\w+\}?", folder):
        raise InputError(
            f"the site's iorig_home uses {unset[0]}, which is not set behind the prefix. Set it "
            "there, or give a whole path."
        )
    return str(_path((folder or filled.get("IORIG_HOME", DEFAULT_HOME)).removeprefix("~/")))


def remove_copy(home: str, key: str) -> None:
    shutil.rmtree(_path(home) / RUNS / Path(key).name, ignore_errors=True)


def find_image(home: str, sha256: str) -> str:
    """The path of the copy, or nothing if there is no sound one."""
    path = _path(home) / IMAGES / f"{sha256}.sif"
    return str(path) if path.is_file() and file_sha256(path) == sha256 else ""


def add_to_image(home: str, draft: str, piece: bytes) -> None:
    path = _path(home) / IMAGES / f"{draft}.part"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(piece)


def finish_image(home: str, draft: str, sha256: str) -> str:
    path = _path(home) / IMAGES / f"{draft}.part"
    if file_sha256(path) != sha256:
        path.unlink()
        raise InputError("the image changed while it was being copied. Try again.")
    return str(path.replace(path.with_name(f"{sha256}.sif")))


def _visible_partitions() -> list[Partition]:
    try:
        return commands.partitions()
    except SlurmError:
        return []


def _submission(run: str) -> Submission:
    submission = Submission.latest(RunDirectory(_path(run)))
    if not submission:
        raise InputError(f"{_path(run)} has lost the folder of its jobs")
    return submission


def _path(run: str) -> Path:
    """A relative path starts at the home folder."""
    return (Path.home() / run).resolve()
