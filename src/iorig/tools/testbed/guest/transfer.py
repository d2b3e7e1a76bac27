"""Copies an image into the guest's Docker engine, without the layers that it already has."""

import json
import math
import tarfile
import tempfile
from itertools import takewhile
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.units import MIB
from iorig.tools.testbed.docker import Docker
from iorig.tools.testbed.guest.machine import PARCEL, Machine, device_of

# Past the guest's cache, which may hold an earlier parcel.
_LOAD = 'dd if="$1" iflag=direct bs=1M count="$2" status=none | docker load --quiet'


def copy_image(name: str, machine: Machine, engine: Docker) -> None:
    (layers,) = Docker().layers(name)
    held = engine.layers(*engine.run("images", "--quiet").split())
    shared = max((_common_start(layers, each) for each in held), default=0)
    with tempfile.TemporaryDirectory(dir=machine.folder) as folder:
        archive = Path(folder, "image.tar")
        Docker().run("save", "--output", str(archive), name)
        try:
            _load(archive, shared, machine)
        except InputError:
            if not shared:
                raise
            # Docker's classic store never opens the file of a layer that it has. Others may.
            _load(archive, 0, machine)


def _common_start(ours: list[str], theirs: list[str]) -> int:
    """A layer is of use only on top of the same layers."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))


def _load(archive: Path, skipped_layers: int, machine: Machine) -> None:
    """Goes by way of a disk, since an emulated guest decrypts only a few MB a second."""
    try:
        mebibytes = math.ceil(_repack(archive, skipped_layers, machine.parcel) / MIB)
        arguments = (device_of(PARCEL), str(mebibytes))
        machine.shell.run("sh", "-c", _LOAD, "sh", *arguments, purpose="loading the node image")
    finally:
        machine.empty_parcel()


def _repack(archive: Path, skipped_layers: int, disk: Path) -> int:
    """Returns the number of bytes written."""
    with tarfile.open(archive) as whole, disk.open("r+b") as output:
        manifest = whole.extractfile("manifest.json")
        assert manifest is not None
        files = json.load(manifest)[0]["Layers"]
        skipped = set(files[:skipped_layers]) - set(files[skipped_layers:])
        with tarfile.open(fileobj=output, mode="w") as part:
            for member in whole:
                if member.name not in skipped:
                    part.addfile(member, whole.extractfile(member) if member.isfile() else None)
        return output.tell()
