"""Copies an image into the guest's Docker engine, without the layers that it already has."""

import json
import math
import tarfile
import tempfile
from itertools import takewhile
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.units import MIB
from iorig.tools.testbed.docker import Docker, tell
from iorig.tools.testbed.guest.machine import PARCEL, Machine, device_of


def copy_image(name: str, machine: Machine, engine: Docker) -> None:
    (layers,) = Docker().layers(name)
    held = engine.layers(*engine.run("images", "--quiet").split())
    shared = max((_common_start(layers, each) for each in held), default=0)
    with tempfile.TemporaryDirectory(dir=machine.folder) as folder:
        archive = Path(folder, "image.tar")
        tell(f"  saving {len(layers)} layers, of which the guest has {shared}")
        Docker().run("save", "--output", str(archive), name)
        try:
            _load(archive, shared, machine)
        except InputError:
            if not shared:
                raise
            # Docker's classic store never opens the file of a layer that it has. Others may.
            tell("  the guest's Docker did not take a part of the image, so it gets every layer")
            _load(archive, 0, machine)


def _common_start(ours: list[str], theirs: list[str]) -> int:
    """A layer is of use only on top of the same layers."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))


def _load(archive: Path, skipped_layers: int, machine: Machine) -> None:
    """Goes by way of a disk, since an emulated guest decrypts only a few MB a second."""
    try:
        mebibytes = math.ceil(_repack(archive, skipped_layers, machine.parcel) / MIB)
        arguments = (device_of(PARCEL), str(mebibytes))
        machine.shell.run_script(
            "load-image.sh", *arguments, purpose="loading the node image", show=True
        )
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
