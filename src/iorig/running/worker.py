"""Launches one arm of a stored plan, on this machine or in a job."""

import resource
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.files import publish, sync, timestamp
from iorig.model.launch import Launch
from iorig.model.manifest import Engine, Manifest
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import (
    DATA_VARIABLE,
    ENGINE_VARIABLE,
    IOR_RELEASE_VARIABLE,
    RECIPE_HOME_VARIABLE,
    Configuration,
)
from iorig.model.rundir import RunDirectory
from iorig.planning.sources import RECIPE_FOLDER
from iorig.programs.ior.diagnosis import CRASHED_IN_MPI_INIT, failure_reason
from iorig.programs.ior.parsing import read_text
from iorig.running.cleanup import MARKER_VARIABLE, janitor
from iorig.running.image import ImageGuard, spack_lock_in
from iorig.running.shell import Stopped, run_shell
from iorig.running.stack import SPACK_LOCK, active_spack_lock
from iorig.system.apptainer.commands import for_runtime
from iorig.system.apptainer.variables import image_environment
from iorig.system.environment import Environment
from iorig.system.lustre import read_layouts

# On these, the kernel charges every read that misses the page cache to the process that made it.
_BLOCK_FILESYSTEMS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs"}
_RUSAGE_BLOCK_BYTES = 512
_RESTARTS = 3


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
    ) -> None:
        assert manifest.stack is not None
        self._run = run
        self._settings = manifest.settings
        self._allocation = allocation
        self._environment = environment | {
            MARKER_VARIABLE: allocation.id,
            RECIPE_HOME_VARIABLE: str(run.inputs / RECIPE_FOLDER),
        }
        self._environment = _with_engine(self._environment, manifest.stack.engine)
        self._ranks_are_our_children = manifest.site.scheduler == "local"
        self._stack = manifest.stack
        self._in_image, self._guard = self._environment, None
        if image := manifest.stack.image:
            folders = [Path(manifest.stack.scratch), run.path.resolve()]
            self._in_image = image_environment(
                self._environment, manifest.site, image.path, folders
            )
            self._in_image = _with_engine(self._in_image, image.engine or manifest.stack.engine)
            self._guard = ImageGuard(image)

    def environment_of(self, configuration: Configuration) -> Environment:
        return self._in_image if configuration.uses_image else self._environment

    @contextmanager
    def started(self) -> Iterator[None]:
        """Rounds are run inside this. It leaves no rank and, unless asked to, no data."""
        # The record comes first, so that whatever is made next can be found after a kill.
        self._run.save_allocation(self._allocation)
        with janitor(self._allocation):
            Path(self._allocation.data_root).mkdir(parents=True)
            self._check_image()
            if self._stack.spack_lock_sha256 and (lock := self._spack_lock()):
                publish(self._run.inputs / SPACK_LOCK, lock)
            yield

    def launch(self, configuration: Configuration, folder: Path) -> Outcome:
        """Runs one arm. The caller records the outcome."""
        as_run = for_runtime(configuration, self._environment)
        return self._launch_until_mpi_starts(Launch(as_run, folder, None))

    def _check_image(self) -> None:
        if self._guard:
            self._guard.check()

    def _spack_lock(self) -> bytes:
        image = self._stack.image
        if image and all(each.uses_image for each in self._run.plan().configurations()):
            return spack_lock_in(image, self._in_image)
        return active_spack_lock(self._environment)

    def _launch_until_mpi_starts(self, launch: Launch) -> Outcome:
        """Such a crash comes before the I/O, so starting again favours no arm and no time."""
        for restart in range(1, _RESTARTS + 1):
            outcome = self._launch(launch)
            if outcome.reason != CRASHED_IN_MPI_INIT:
                return outcome
            launch.folder.rename(launch.folder.with_name(f"crash-{restart}-{launch.folder.name}"))
            shutil.rmtree(self._data_folder(launch), ignore_errors=True)
        return self._launch(launch)

    def _data_folder(self, launch: Launch) -> Path:
        return Path(self._allocation.data_root, f"{launch.folder.parent.name}-{launch.folder.name}")

    def _launch(self, launch: Launch) -> Outcome:
        self._check_image()
        launch.folder.mkdir(parents=True)
        publish(launch.folder / "command", f"{launch.configuration.command}\n".encode())
        data = self._data_folder(launch)
        data.mkdir()
        environment = self.environment_of(launch.configuration) | {DATA_VARIABLE: str(data)}
        started = timestamp()
        try:
            self._prepare(launch, environment)
            return self._measure(launch, environment, data)
        except Stopped as reason:
            return Outcome(
                state="failed", reason=str(reason), started=started, allocation=self._allocation.id
            )
        finally:
            if not self._allocation.keep:
                shutil.rmtree(data, ignore_errors=True)

    def _prepare(self, launch: Launch, environment: Environment) -> None:
        if command := launch.configuration.prepare:
            log = launch.folder / "prepare.log"
            if status := run_shell(command, environment, log, log, self._settings.timeout_s):
                last_line = read_text(log).strip().rpartition("\n")[2]
                raise Stopped(f"`{command}` failed with exit status {status}: {last_line}")

    def _measure(self, launch: Launch, environment: Environment, data: Path) -> Outcome:
        started, clock, blocks = timestamp(), time.monotonic(), _blocks_read_by_children()
        command, timeout_s = launch.configuration.command, self._settings.timeout_s
        status = run_shell(command, environment, launch.stdout, launch.stderr, timeout_s)
        seconds = time.monotonic() - clock
        fetched = (_blocks_read_by_children() - blocks) * _RUSAGE_BLOCK_BYTES
        reason = failure_reason(read_text(launch.stdout), read_text(launch.stderr), status)
        return Outcome(
            state="failed" if reason else "done",
            reason=reason,
            exit_code=status,
            started=started,
            seconds=seconds,
            allocation=self._allocation.id,
            storage_read_bytes=fetched if self._can_count_reads() else None,
            layouts=read_layouts(data),
            output_bytes={file.name: sync(file) for file in (launch.stdout, launch.stderr)},
        )

    def _can_count_reads(self) -> bool:
        on_block_device = self._allocation.filesystem in _BLOCK_FILESYSTEMS
        return self._ranks_are_our_children and on_block_device and Path("/proc/self/io").exists()


def _with_engine(environment: Environment, engine: Engine) -> Environment:
    others = {name: value for name, value in environment.items() if name != IOR_RELEASE_VARIABLE}
    release = {IOR_RELEASE_VARIABLE: "4"} if engine.release == 4 else {}
    return others | release | {ENGINE_VARIABLE: engine.path}


def _blocks_read_by_children() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
