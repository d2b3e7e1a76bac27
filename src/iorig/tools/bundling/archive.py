"""The archive, which says nothing of who made it, and is the same bytes for the same files."""

import gzip
import os
import tarfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.tools.bundling.contents import files_in

CHECKSUMS = "SHA256SUMS"
SUFFIXES = (".tar.gz", ".tgz")
_MARK = {"comment": "iorig bundle"}


def check_target(out: Path) -> None:
    if not out.name.lower().endswith(SUFFIXES):
        raise InputError(
            f"a bundle is a .tar.gz file. Give --out a name such as {out.stem}.tar.gz."
        )
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}. Make it, or give another --out.")
    if out.exists() and not _is_bundle(out):
        raise InputError(f"{out} exists, and is no earlier bundle. Give another --out.")


def checksum_line(digest: str, name: str) -> bytes:
    """As sha256sum writes it."""
    escaped = name.replace("\\", "\\\\").replace("\n", "\\n")
    return b"\\" * (escaped != name) + os.fsencode(f"{digest}  {escaped}\n")


def write_archive(folder: Path, out: Path, top: str, created: str) -> None:
    names = {str(each.relative_to(folder)): each for each in files_in(folder)}
    lines = (checksum_line(file_sha256(file), name) for name, file in names.items())
    (folder / CHECKSUMS).write_bytes(b"".join(lines))
    files = files_in(folder)
    parents = {parent for each in files for parent in each.parents if parent.is_relative_to(folder)}
    seconds = int(datetime.fromisoformat(created).timestamp())

    def neutral(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        member.mtime, member.mode = seconds, 0o755 if member.isdir() else 0o644
        return member

    out = out.resolve()
    draft = out.with_name(f".{out.name}.{os.getpid()}.part")
    try:
        with (
            draft.open("wb") as raw,
            gzip.GzipFile("", "wb", fileobj=raw, mtime=0) as packed,
            tarfile.open(fileobj=packed, mode="w", pax_headers=_MARK) as tar,
        ):
            for path in sorted([*parents, *files]):
                tar.add(path, top / path.relative_to(folder), recursive=False, filter=neutral)
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _is_bundle(file: Path) -> bool:
    with suppress(tarfile.TarError, OSError, EOFError):
        if file.is_file():
            with tarfile.open(file, "r:gz") as tar:
                return tar.pax_headers == _MARK
    return False
