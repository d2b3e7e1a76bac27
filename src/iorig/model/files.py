"""Plain files, published by rename so that a reader sees all of one or none."""

import hashlib
import os
from datetime import datetime, timezone
from pathlib import Path
from typing import TypeVar

import msgspec

from iorig.model.errors import InputError

Record = TypeVar("Record")


def publish(path: Path, content: bytes, *, durable: bool = False) -> None:
    """`durable` also outlives a crash of the machine, at the price of a sync."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error


def sync(path: Path) -> int:
    """Returns the size that will outlive a crash of the machine."""
    try:
        with path.open("ab") as file:
            if size := file.tell():
                os.fsync(file.fileno())
            return size
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def write_output(path: Path, content: bytes) -> None:
    """For a path that the user named: a rename would destroy a link, a pipe or /dev/null."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_bytes(content)
    else:
        publish(path, content)


def write_record(path: Path, record: object, *, durable: bool = False) -> None:
    publish(path, msgspec.json.format(msgspec.json.encode(record)) + b"\n", durable=durable)


def read_record(path: Path, kind: type[Record]) -> Record:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from error


def file_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def timestamp() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")
