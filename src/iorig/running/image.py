"""Looks into the image of a run, and sees to it that this image is the one that runs."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Image, Manifest
from iorig.programs.ior.engines import PROGRAMS, choose_engine, describe_engine
from iorig.system.apptainer import sif
from iorig.system.apptainer.runtime import find_runtime
from iorig.system.apptainer.variables import host_mpi, image_environment
from iorig.system.environment import Environment

_SPACK_LOCK = '[ -z "$SPACK_ENV" ] || cat "$SPACK_ENV/spack.lock"'
# One start of the image answers everything. Each answer ends with a NUL.
_QUESTIONS = rf"""
mpirun --version; printf '\0'
{_SPACK_LOCK}; printf '\0'
for name; do
    path=$(command -v "$name") && path=$(readlink -f "$path"); printf '%s\0' "$path"
    [ -z "$path" ] || sha256sum <"$path"; printf '\0'
    [ -z "$path" ] || "$path" -h 2>&1; printf '\0'
    [ -z "$path" ] || ldd "$path"; printf '\0'
done
"""
_ANSWERS_PER_ENGINE = 4
_MPI_LIBRARY = re.compile(r"^\s*libmpi(?:ch|_cray|_gnu\w*)?\.so\S* => (/.*) \(", re.MULTILINE)


@dataclass(frozen=True)
class Contents:
    image: Image
    apptainer_version: str
    mpirun_says: str
    spack_lock: bytes


def look_into_image(manifest: Manifest, apis: set[str], environment: Environment) -> Contents:
    path = Path(manifest.settings.image).resolve()
    sif.check_runnable(path, platform.machine())
    inside = image_environment(environment, manifest.site, str(path))
    runtime = find_runtime(inside)
    version = runtime.version(inside)
    script = ["sh", "-c", _QUESTIONS, "sh", *PROGRAMS.values()]
    mpirun_says, lock, *rest = runtime.execute(str(path), script, inside).split(b"\0")
    answers = [os.fsdecode(each) for each in rest]
    engines, libraries = {}, {}
    for index, kind in enumerate(PROGRAMS):
        program, digest, help_text, libraries[kind] = answers[index * _ANSWERS_PER_ENGINE :][
            :_ANSWERS_PER_ENGINE
        ]
        engines[kind] = describe_engine(kind, program, digest[:64], help_text) if program else None
    engine = choose_engine(engines, apis, manifest.settings, image=path)
    loaded = _MPI_LIBRARY.search(libraries[engine.kind])
    library = loaded[1] if loaded else ""
    if (prefix := host_mpi(manifest.site, environment)) and not Path(library).is_relative_to(
        prefix
    ):
        raise InputError(
            f"image_mpi asks for the MPI in {prefix}, and the image's engine loads "
            f"{library or 'none that is known'}. The host's must be of the same family and ABI: "
            "Open MPI for iorig's images."
        )
    image = Image(path=str(path), sha256=file_sha256(path), engine=engine, mpi_library=library)
    return Contents(image, version, os.fsdecode(mpirun_says), lock)


def spack_lock_in(image: Image, environment: Environment) -> bytes:
    return find_runtime(environment).execute(image.path, ["sh", "-c", _SPACK_LOCK], environment)


class ImageGuard:
    """A job may wait for days, in which the file can be built again under the same name."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._verified: tuple[int, int, int] | None = None

    def check(self) -> None:
        path = Path(self._image.path)
        if not path.is_file():
            raise InputError(
                f"the image {path} is gone, or this node cannot see it. Keep it on a file system "
                "that all nodes mount."
            )
        status = path.stat()
        state = (status.st_ino, status.st_size, status.st_ctime_ns)
        if state != self._verified and file_sha256(path) != self._image.sha256:
            raise InputError(
                f"the image {path} has changed since this run began. Restore the one with the "
                f"SHA-256 {self._image.sha256}, or start a new run."
            )
        self._verified = state
