"""Downloads that resume, show progress, and reach the cache only with the right checksum."""

import hashlib
import http.client
import sys
import urllib.error
import urllib.request
from http import HTTPStatus
from pathlib import Path

from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from iorig.model.errors import InputError
from iorig.system.units import MIB

_TIMEOUT_S = 60


def fetch(url: str, sha256: str, folder: Path) -> Path:
    """The file at the URL, from the folder if it is there and sound."""
    file = folder / url.rpartition("/")[2]
    if file.exists() and _digest(file) == sha256:
        return file
    partial = file.with_name(f"{file.name}.part")
    print(f"Downloading {url}", file=sys.stderr)
    try:
        _complete(url, partial)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(
            f"cannot download {url}: {error}. Run the same command again to continue, "
            f"or fetch the file elsewhere and put it in {folder}."
        ) from error
    found = _digest(partial)
    if found != sha256:
        partial.unlink()
        raise InputError(
            f"{url} has the SHA-256 {found}, not {sha256}, and was discarded. "
            "Try again; if it recurs, a proxy or the server has changed the file."
        )
    return partial.replace(file)


def _complete(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=_TIMEOUT_S)
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # every byte is already here
        raise
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        have = 0
    total = have + response.length if response.length else None
    columns = (*Progress.get_default_columns(), DownloadColumn(True), TransferSpeedColumn())
    with (
        response,
        partial.open("ab" if have else "wb") as output,
        Progress(*columns, console=Console(stderr=True)) as progress,
    ):
        task = progress.add_task("", total=total, completed=have)
        while block := response.read(MIB):
            progress.advance(task, output.write(block))
        if response.length:
            raise ConnectionError("the connection ended early")


def _digest(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(MIB):
            digest.update(block)
    return digest.hexdigest()
