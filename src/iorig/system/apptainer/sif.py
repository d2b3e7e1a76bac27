"""Reads the header of an image file, to name a fault that Apptainer would report obscurely."""

import struct
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.units import format_size

# Magic, architecture, and the offset and size of the data, which is the last part of the file.
_HEADER = struct.Struct("<32x10s3x2sx64xqq")
_MAGIC = b"SIF_MAGIC\0"
_MACHINES = {
    b"02": "x86_64",
    b"04": "aarch64",
    b"05": "ppc64",
    b"06": "ppc64le",
    b"11": "s390x",
    b"12": "riscv64",
}
_BUILD_ONE = "Build one: iorig image build NAME --out FILE"


def check_whole(path: Path) -> str:
    """Returns the machine that it was built for, as `uname -m` names it, if that is known."""
    if path.is_dir():
        raise InputError(
            f"the image {path} is a folder, which has no digest to record. "
            f"Make a file of it: apptainer build FILE {path}"
        )
    if not path.is_file():
        raise InputError(f"there is no image {path}. {_BUILD_ONE}")
    with path.open("rb") as file:
        header = file.read(_HEADER.size).ljust(_HEADER.size)
    magic, machine, offset, size = _HEADER.unpack(header)
    if magic != _MAGIC:
        raise InputError(f"{path} is not an Apptainer image (SIF). {_BUILD_ONE}")
    if (missing := offset + size - path.stat().st_size) > 0:
        raise InputError(
            f"the image {path} is cut short by {format_size(missing)}. Copy or build it again."
        )
    return _MACHINES.get(machine, "")


def check_runnable(path: Path, machine: str) -> None:
    """An emulator might start a foreign image, and would then be what is measured."""
    built_for = check_whole(path)
    if built_for and built_for != machine:
        raise InputError(
            f"the image {path} was built for {built_for}, and this machine is {machine}. "
            f"Build it again on a machine that is {machine}."
        )
