"""Ends what a worker started and deletes what it wrote, however the worker itself ended."""

import os
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from iorig.model.errors import InputError
from iorig.model.outcome import Allocation
from iorig.model.plan import Configuration, Plan
from iorig.system.process import run_tool
from iorig.system.removal import remove_tree

MARKER_VARIABLE = "IORIG_ALLOCATION"
"""Every launch inherits it, so ranks are found even after they leave their process group."""

_GRACE_S = 5
_GIVE_UP_S = 30
_REMOVAL_LIMIT_S = 3600


class Nodes(NamedTuple):
    """Those that can help to remove files."""

    number: int = 1
    launcher: str = ""
    """Shell text that starts one task on each."""
    environment: dict[str, str] | None = None

    @classmethod
    def of(cls, configuration: Configuration, environment: dict[str, str]) -> "Nodes":
        return cls(configuration.nodes or 1, configuration.node_launcher, environment)

    @classmethod
    def all_of(cls, allocated: int, plan: Plan, environment: dict[str, str]) -> "Nodes":
        """As many as the plan has a launcher for."""
        configurations = plan.configurations(runnable_only=True)
        fitting = (each for each in configurations if (each.nodes or 1) <= allocated)
        widest = max(fitting, key=lambda each: each.nodes or 1, default=None)
        return cls.of(widest, environment) if widest else cls()

    def remove(self, folder: Path) -> None:
        remove_tree(folder, self._run if self.launcher else None, self.number)

    def _run(self, command: list[str]) -> None:
        # Whatever they leave is removed from this node.
        with suppress(InputError):
            shell = ["bash", "-c", f'exec env {self.launcher} "$@"', "bash", *command]
            run_tool(shell, env=self.environment, timeout_s=_REMOVAL_LIMIT_S)


THIS_NODE = Nodes()


def data_folder_name(allocation_id: str) -> str:
    return f"iorig-{allocation_id}"


def end_ranks(allocation_ids: Collection[str]) -> None:
    """Asks first, since mpirun and srun then end the ranks on other nodes too."""
    started = time.monotonic()
    asked: set[psutil.Process] = set()
    while (marked := _marked(allocation_ids)) and time.monotonic() - started < _GIVE_UP_S:
        for process in marked:
            with suppress(psutil.NoSuchProcess):
                if time.monotonic() - started > _GRACE_S:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked.update(marked)
        time.sleep(0.05)


def sweep(allocations: Collection[Allocation], nodes: Nodes = THIS_NODE) -> None:
    """Cleans up after workers that are no longer running."""
    if allocations:
        end_ranks({allocation.id for allocation in allocations})
    for allocation in allocations:
        if not allocation.keep:
            _delete_data(allocation.id, Path(allocation.data_root), nodes)


@contextmanager
def janitor(allocation: Allocation, nodes: Nodes) -> Iterator[None]:
    """Sweeps on the way out; and if this process is killed outright, a small shell does."""
    on_hangup = f'read -r _ || exec "$0" -m {__name__} "$@"'
    doomed = [] if allocation.keep else [allocation.data_root]
    helpers = [str(nodes.number), nodes.launcher]
    with subprocess.Popen(
        ["sh", "-c", on_hangup, sys.executable, allocation.id, *helpers, *doomed],
        env=nodes.environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    ) as shell:
        try:
            yield
        finally:
            sweep([allocation], nodes)
            shell.communicate(b"\n")


def _marked(allocation_ids: Collection[str]) -> list[psutil.Process]:
    marked = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if (
                process.pid != os.getpid()
                and process.environ().get(MARKER_VARIABLE) in allocation_ids
            ):
                marked.append(process)
    return marked


def _delete_data(allocation_id: str, data_root: Path, nodes: Nodes) -> None:
    # The name is checked because the record may have come from someone else's run directory.
    if data_root.name == data_folder_name(allocation_id):
        nodes.remove(data_root)


if __name__ == "__main__":
    end_ranks({sys.argv[1]})
    for root in sys.argv[4:]:
        _delete_data(sys.argv[1], Path(root), Nodes(int(sys.argv[2]), sys.argv[3]))
