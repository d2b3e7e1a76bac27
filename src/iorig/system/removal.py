"""Removes a folder of millions of files quickly.

A Linux client locks a directory for each unlink. So threads take a directory each, and only other
nodes can help with one large directory. No link is followed, and no other file system is entered.
"""

import math
import os
import random
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

OnEachNode = Callable[[list[str]], object]
"""Runs a command once on each node of the allocation."""

_THREADS = 32
_ALONE_S = 2.0
# An NFS client may skip names in a directory that shrinks while it is listed.
_PASSES = 3
_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_PROCID")


class _Job(NamedTuple):
    """A directory, by the names that lead to it from the root, and our share of its files."""

    names: tuple[str, ...] = ()
    share: int = 0
    shares: int = 1


def remove_tree(root: Path, on_each_node: OnEachNode | None = None, nodes: int = 1) -> None:
    """Leaves what cannot be removed. Other nodes are called only to a folder that takes a while."""
    with suppress(OSError), _Tree.opened(root) as tree:
        if on_each_node and nodes > 1 and tree.empty(_Job(), seconds=_ALONE_S) is None:
            on_each_node([sys.executable, "-m", __name__, str(root), str(nodes)])
        for _ in range(_PASSES):
            tree.remove_directories(tree.empty(_Job()) or [])
            with suppress(OSError):
                root.rmdir()
                return


class _Tree:
    def __init__(self, root: int) -> None:
        self._root = root
        self._device = os.fstat(root).st_dev
        self._deadline = math.inf

    @classmethod
    @contextmanager
    def opened(cls, root: Path) -> Iterator["_Tree"]:
        descriptor = os.open(root, _DIRECTORY)
        try:
            yield cls(descriptor)
        finally:
            os.close(descriptor)

    def empty(self, top: _Job, seconds: float = math.inf) -> list[_Job] | None:
        """Removes all but directories, and lists those, parents first. None if time ran out."""
        self._deadline = time.monotonic() + seconds
        found: list[_Job] = []
        level = [top]
        with ThreadPoolExecutor(_THREADS) as pool:
            try:
                while level:
                    level = [job for jobs in pool.map(self._empty_one, level) for job in jobs]
                    random.shuffle(level)
                    found += level
                return found if time.monotonic() < self._deadline else None
            finally:
                self._deadline = 0  # After Ctrl-C, the threads must not run on.

    def remove_directories(self, jobs: list[_Job]) -> None:
        for names, _, _ in reversed(jobs):
            with suppress(OSError), self._entered(names[:-1]) as parent:
                os.rmdir(names[-1], dir_fd=parent)

    def _empty_one(self, job: _Job) -> list[_Job]:
        below = []
        with suppress(OSError), self._entered(job.names) as here, os.scandir(here) as entries:
            for entry in entries:
                if time.monotonic() > self._deadline:
                    break
                if entry.is_dir(follow_symlinks=False):
                    below.append((*job.names, entry.name))
                elif zlib.crc32(os.fsencode(entry.name)) % job.shares == job.share:
                    with suppress(OSError):
                        os.unlink(entry.name, dir_fd=here)
        # Where there are directories enough, no two nodes need to contend for one.
        if len(below) >= job.shares:
            return [_Job(names) for names in sorted(below)[job.share :: job.shares]]
        return [job._replace(names=names) for names in below]

    @contextmanager
    def _entered(self, names: tuple[str, ...]) -> Iterator[int]:
        with ExitStack() as descriptors:
            here = self._root
            for name in (".", *names):
                here = os.open(name, _DIRECTORY, dir_fd=here)
                descriptors.callback(os.close, here)
                if os.fstat(here).st_dev != self._device:
                    raise OSError(f"{name} is on another file system")
            yield here


def _remove_share(root: Path, nodes: int) -> None:
    rank = next((os.environ[name] for name in _RANK_VARIABLES if name in os.environ), None)
    with suppress(OSError), _Tree.opened(root) as tree:
        tree.empty(_Job() if rank is None else _Job((), int(rank) % nodes, nodes))


if __name__ == "__main__":
    _remove_share(Path(sys.argv[1]), int(sys.argv[2]))
