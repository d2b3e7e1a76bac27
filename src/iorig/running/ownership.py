"""Lets one `iorig run` at a time write to a run directory.

The lock is the highest of the numbered folders in owners/. Making a directory is atomic on parallel
file systems, where file locks are not dependable. No number is used twice, so if two processes find
the same stale lock, only one gets the next. Jobs outlive the process that submitted them, so the
new owner asks the scheduler about those before it writes.
"""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

from iorig.model.errors import InputError
from iorig.model.files import read_record, write_record

OWNERS_FOLDER = "owners"
_RECORD = "owner.json"


class Owner(msgspec.Struct, frozen=True, kw_only=True):
    host: str
    pid: int
    process_start: float
    """Seconds after boot. It tells this process from a later one with its pid."""
    jobs: list[str] = []
    """For the message to a second `run`. Whether they still run is the scheduler's to say."""


@dataclass
class Lock:
    record: Path
    owner: Owner

    def set_jobs(self, jobs: list[str]) -> None:
        self.owner = msgspec.structs.replace(self.owner, jobs=jobs)
        write_record(self.record, self.owner, durable=True)

    def release(self) -> None:
        # A rename works on a full disk too.
        self.record.rename(self.record.with_name("released.json"))


@contextmanager
def own(run_path: Path) -> Iterator[Lock]:
    lock = _take_lock(run_path / OWNERS_FOLDER)
    try:
        yield lock
    finally:
        lock.release()


def _take_lock(owners: Path) -> Lock:
    owners.mkdir(parents=True, exist_ok=True)
    last = _last_number(owners)
    _refuse_if_alive(owners / str(last) / _RECORD)
    me = Owner(
        host=socket.gethostname(), pid=os.getpid(), process_start=_start_of(psutil.Process())
    )
    # The folder arrives with its record inside, so no kill can leave a lock that names nobody.
    draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=owners))
    folder = owners / str(last + 1)
    try:
        draft.chmod(owners.stat().st_mode)
        write_record(draft / _RECORD, me, durable=True)
        draft.rename(folder)
    except OSError as error:
        shutil.rmtree(draft)
        if folder.exists():
            raise InputError(f"{owners.parent} is in use: another run has just started") from error
        raise
    return Lock(folder / _RECORD, me)


def live_owner(run_path: Path) -> Owner | None:
    """The process on this machine that is at work on the run, if there is one."""
    owners = run_path / OWNERS_FOLDER
    try:
        owner = read_record(owners / str(_last_number(owners)) / _RECORD, Owner)
    except FileNotFoundError:
        return None
    is_here = owner.host == socket.gethostname()
    return owner if is_here and _is_alive(owner.pid, owner.process_start) else None


def _last_number(owners: Path) -> int:
    return max((int(each.name) for each in owners.glob("*") if each.name.isdecimal()), default=0)


def _refuse_if_alive(record: Path) -> None:
    if not record.is_file():
        return
    owner = read_record(record, Owner)
    in_use = f"{record.parents[2]} is in use by process {owner.pid}"
    jobs = f" It submitted job {', '.join(owner.jobs)}." if owner.jobs else ""
    if owner.host != socket.gethostname():
        raise InputError(
            f"{in_use} on {owner.host}, as far as can be told from here.{jobs} "
            f"Run the command there; or, if that process is gone, delete {record}."
        )
    if _is_alive(owner.pid, owner.process_start):
        raise InputError(f"{in_use}.{jobs} Wait for it to end, or stop it.")


def _start_of(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()


def _is_alive(pid: int, start: float) -> bool:
    try:
        process = psutil.Process(pid)
        return process.status() != psutil.STATUS_ZOMBIE and abs(_start_of(process) - start) < 1.5
    except psutil.NoSuchProcess:
        return False
