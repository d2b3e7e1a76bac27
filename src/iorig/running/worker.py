"""Launches one arm of a stored plan, on this machine or in a job."""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import publish, sync, timestamp
from iorig.model.launch import Launch
from iorig.model.manifest import Manifest
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import (
    DATA_VARIABLE,
    RECIPE_HOME_VARIABLE,
    Configuration,
)
from iorig.model.program import LaunchOutput, Programs, program_of
from iorig.model.rundir import RunDirectory
from iorig.model.tuning import DEFAULTS
from iorig.planning.sources import RECIPE_FOLDER
from iorig.running.bounds import bounds
from iorig.running.cleanup import MARKER_VARIABLE, Nodes, janitor, sweep
from iorig.running.failures import false_start, is_false_start, quote
from iorig.running.guards import guards_of
from iorig.running.machines import SPACK_LOCK, Host, InImage
from iorig.running.shell import Stopped, TimedOut, run_shell, run_timed
from iorig.running.stack import working_directories
from iorig.system.apptainer.commands import for_runtime
from iorig.system.environment import Environment
from iorig.system.lustre import read_layouts

# On these, the kernel charges every read that misses the page cache to the process that made it.
_BLOCK_FILESYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs"}
_RUSAGE_BLOCK_BYTES = 512
_RESTARTS = 3
_LINES_SHOWN = 40
_BEYOND_THE_BUDGET = "it was ended, as it took far more than its share of the budget"


class StopRun(InputError):
    """A launch has shown that no other is worth starting. Its outcome is still recorded."""

    def __init__(self, message: str, outcome: Outcome) -> None:
        super().__init__(message)
        self.outcome = outcome


class Worker:
    def __init__(
        self,
        run: RunDirectory,
        manifest: Manifest,
        allocation: Allocation,
        environment: Environment,
        programs: Programs,
    ) -> None:
        assert manifest.stack is not None
        self._run = run
        self._timeout_s = manifest.settings.timeout_s
        self._is_tuning = manifest.settings.tuning is not None
        self._allocation = allocation
        self._unmarked = environment
        self._environment = environment | {
            MARKER_VARIABLE: allocation.id,
            RECIPE_HOME_VARIABLE: str(run.inputs / RECIPE_FOLDER),
        }
        self._site = manifest.site
        self._stack = manifest.stack
        self._programs = programs
        self._guards = guards_of(manifest.stack)
        self._last_read: dict[Path, LaunchOutput] = {}
        self._arms_read: set[tuple[Path, str]] = set()

    def environment_of(self, configuration: Configuration) -> Environment:
        inherited = self._image.environment if configuration.uses_image else self._environment
        program = program_of(configuration, self._programs)
        return program.environment(inherited, configuration, self._stack)

    @cached_property
    def _image(self) -> InImage:
        assert self._stack.image is not None
        folders = [Path(self._stack.scratch), self._run.path.resolve()]
        folders += working_directories(self._run.plan().configurations())
        return InImage(Path(self._stack.image.path), self._site, self._environment, folders)

    @contextmanager
    def started(self) -> Iterator[None]:
        """Rounds are run inside this. It leaves no rank and, unless asked to, no data."""
        # The record comes first, so that whatever is made next can be found after a kill.
        self._run.save_allocation(self._allocation)
        nodes = Nodes.all_of(len(self._allocation.nodes), self._run.plan(), self._unmarked)
        with janitor(self._allocation, nodes):
            # A job that met its time limit had only seconds in which to remove its files.
            earlier = (each for each in self._run.allocations().values() if each.job)
            sweep([each for each in earlier if os.access(each.data_root, os.W_OK)], nodes)
            Path(self._allocation.data_root).mkdir(parents=True)
            self._check_files()
            if self._stack.spack_lock_sha256 and (lock := self._spack_lock()):
                publish(self._run.inputs / SPACK_LOCK, lock)
            yield

    def launch(self, configuration: Configuration, folder: Path, limit_s: float | None) -> Outcome:
        """Runs one arm, for no longer than a budget's `limit_s`. The caller records the outcome."""
        return self._launch_until_mpi_starts(configuration, folder, pilot=False, limit_s=limit_s)

    def pilot(self, configuration: Configuration, folder: Path) -> Outcome:
        """Runs an arm that has a time limit for a moment, and keeps none of its data."""
        return self._launch_until_mpi_starts(configuration, folder, pilot=True)

    def _check_files(self) -> None:
        for guard in self._guards:
            guard.check()

    def _spack_lock(self) -> bytes:
        all_inside = all(each.uses_image for each in self._run.plan().configurations())
        return (self._image if all_inside else Host(self._environment)).spack_lock

    def _launch_until_mpi_starts(
        self,
        configuration: Configuration,
        folder: Path,
        *,
        pilot: bool,
        limit_s: float | None = None,
    ) -> Outcome:
        """A false start comes before the I/O, so starting again favours no arm and no time."""
        launch = Launch(for_runtime(configuration, self._environment), folder, None)
        for restart in range(1, _RESTARTS + 1):
            outcome = self._launch(launch, limit_s, pilot=pilot)
            if not is_false_start(outcome.reason):
                return outcome
            launch.folder.rename(launch.folder.with_name(f"crash-{restart}-{launch.folder.name}"))
            Nodes().remove(self._data_folder(launch))
        return self._launch(launch, limit_s, pilot=pilot)

    def _data_folder(self, launch: Launch) -> Path:
        return Path(self._allocation.data_root, f"{launch.folder.parent.name}-{launch.folder.name}")

    def _launch(self, launch: Launch, limit_s: float | None, *, pilot: bool) -> Outcome:
        self._check_files()
        launch.folder.mkdir(parents=True)
        publish(launch.folder / "command", f"{launch.configuration.command}\n".encode())
        data = self._data_folder(launch)
        data.mkdir()
        environment = self.environment_of(launch.configuration) | {DATA_VARIABLE: str(data)}
        started = timestamp()
        try:
            if stonewall := launch.configuration.stonewall:
                environment |= bounds(stonewall, Path(self._stack.scratch), pilot=pilot)
            self._prepare(launch, environment)
            return self._measure(launch, environment, data, limit_s)
        except Stopped as reason:
            return Outcome(
                state="failed", reason=str(reason), started=started, allocation=self._allocation.id
            )
        finally:
            if pilot or not self._allocation.keep:
                Nodes.of(launch.configuration, self._unmarked).remove(data)

    def _prepare(self, launch: Launch, environment: Environment) -> None:
        if command := launch.configuration.prepare:
            log, directory = launch.folder / "prepare.log", launch.configuration.directory
            status = run_shell(command, environment, log, log, self._timeout_s, directory)
            printed = _printed(log)
            # Whatever the status, since the command may have gone on without that step.
            if reason := false_start(printed):
                raise Stopped(reason)
            if status:
                last_line = printed.strip().rpartition("\n")[2]
                raise Stopped(f"`{command}` failed with exit status {status}: {last_line}")

    def _measure(
        self, launch: Launch, environment: Environment, data: Path, limit_s: float | None
    ) -> Outcome:
        configuration, files = launch.configuration, (launch.stdout, launch.stderr)
        started, blocks = timestamp(), _blocks_read_by_children()
        timeout_s = min(self._timeout_s, limit_s or self._timeout_s)
        try:
            status, seconds = run_timed(
                configuration.command, environment, *files, timeout_s, configuration.directory
            )
        except TimedOut as error:
            raise error if timeout_s == self._timeout_s else Stopped(_BEYOND_THE_BUDGET) from None
        fetched = (_blocks_read_by_children() - blocks) * _RUSAGE_BLOCK_BYTES
        # Another build may have started, if it came between the last check and the launch.
        self._check_files()
        stdout, stderr = map(_printed, files)
        program = program_of(configuration, self._programs)
        reason = program.failure(configuration, stdout, stderr, status)
        outcome = Outcome(
            state="failed" if reason else "done",
            reason=reason,
            exit_code=status,
            started=started,
            seconds=seconds,
            allocation=self._allocation.id,
            storage_read_bytes=fetched if self._can_count_reads() else None,
            layouts=read_layouts(data),
            output_bytes={file.name: sync(file) for file in files},
        )
        output = LaunchOutput(configuration=configuration, stdout=stdout, stderr=stderr)
        return outcome if reason else self._if_readable(launch, output, outcome)

    def _if_readable(self, launch: Launch, output: LaunchOutput, outcome: Outcome) -> Outcome:
        """If an arm's first launch cannot be read, the recipe is wrong and so will the rest be."""
        point, arm = launch.folder.parent, launch.configuration.arm
        program = program_of(launch.configuration, self._programs)
        if not (reason := program.misreading(output, self._last_read.get(point))):
            self._last_read = {point: output}
            self._arms_read.add((point, arm))
            return outcome
        failed = replace(outcome, state="failed", reason=reason)
        if (point, arm) in self._arms_read or (self._is_tuning and arm != DEFAULTS):
            return failed
        raise StopRun(
            f"the run stopped at the first launch of {arm}. {reason}\n"
            f"{_excerpt(launch.stdout, output.stdout)}{_excerpt(launch.stderr, output.stderr)}"
            "Correct the pattern, and give the same command again.",
            failed,
        )

    def _can_count_reads(self) -> bool:
        on_block_device = self._allocation.filesystem in _BLOCK_FILESYSTEMS
        ranks_are_our_children = not self._allocation.job
        return ranks_are_our_children and on_block_device and Path("/proc/self/io").exists()


def _printed(file: Path) -> str:
    return file.read_bytes().decode("utf-8-sig", errors="replace")


def _excerpt(file: Path, text: str) -> str:
    lines = [quote(line, trim="") for line in text.rstrip().splitlines()]
    if not lines:
        return f"Its {file.name} is empty.\n"
    half = _LINES_SHOWN // 2
    if len(lines) > _LINES_SHOWN:
        lines[half:-half] = [f"... (all of it is in {file})"]
    return f"Its {file.name}:\n" + "".join(f"  | {line}\n" for line in lines)


def _blocks_read_by_children() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
