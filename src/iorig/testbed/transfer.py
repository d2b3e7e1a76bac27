"""Copies an image to another engine, without the layers which that engine already has."""

import json
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from iorig.errors import InputError
from iorig.testbed.docker import Docker


def copy_image(name: str, source: Docker, destination: Docker) -> None:
    (layers,) = source.layers(name)
    held = destination.layers(*destination.run("images", "--quiet").split())
    shared = max((_common_start(layers, each) for each in held), default=0)
    with tempfile.TemporaryDirectory(prefix="iorig-image-") as folder:
        archive = Path(folder, "image.tar")
        source.run("save", "--output", str(archive), name)
        # An engine does not open the file of a layer that it has. One that insists gets them all.
        if shared and not _load(archive, shared, destination):
            return
        if error := _load(archive, 0, destination):
            raise InputError(f"copying {name} to {destination.host} failed: {error}")


def _common_start(ours: list[str], theirs: list[str]) -> int:
    """A layer is of use only on top of the same layers."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))


def _load(archive: Path, skipped_layers: int, destination: Docker) -> str:
    """Returns the engine's complaint, if it has one."""
    command = destination.command("load", "--quiet")
    with tarfile.open(archive) as whole, tempfile.TemporaryFile("w+", errors="replace") as log:
        manifest = whole.extractfile("manifest.json")
        assert manifest is not None
        files = json.load(manifest)[0]["Layers"]
        skipped = set(files[:skipped_layers]) - set(files[skipped_layers:])
        load = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)
        with suppress(BrokenPipeError), load, tarfile.open(fileobj=load.stdin, mode="w|") as part:
            for member in whole:
                if member.name not in skipped:
                    part.addfile(member, whole.extractfile(member) if member.isfile() else None)
        log.seek(0)
        return (log.read().strip() or f"status {load.returncode}") if load.wait() else ""
