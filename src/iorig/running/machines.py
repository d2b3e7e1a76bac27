"""The two places in which ranks can run: the host, and the run's image."""

import os
import platform
import re
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Executable, Site
from iorig.system.apptainer import sif
from iorig.system.apptainer.runtime import find_runtime
from iorig.system.apptainer.variables import host_mpi, image_environment
from iorig.system.environment import Environment, output_of

SPACK_LOCK = "spack.lock"

_PRINT_SPACK_LOCK = f'[ -z "$SPACK_ENV" ] || cat "$SPACK_ENV/{SPACK_LOCK}"'
# Each answer ends with a NUL.
_FIND = r"""
cd "$1"; shift
for name; do
    case $name in /*) path=$name ;; */*) path=$PWD/$name ;; *) path=$(command -v "$name") ;; esac
    printf '%s\0' "$path"
    [ ! -f "$path" ] || sha256sum <"$path"; printf '\0'
done
"""
_MPI_LIBRARY = re.compile(r"^\s*libmpi(?:ch|_cray|_gnu\w*)?\.so\S* => (/.*) \(", re.MULTILINE)


class Host:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment

    @cached_property
    def mpirun_says(self) -> str:
        mpirun = shutil.which("mpirun", path=self.environment["PATH"])
        return output_of([mpirun, "--version"], self.environment) if mpirun else ""

    @property
    def spack_lock(self) -> bytes:
        """Empty with no active environment."""
        folder = self.environment.get("SPACK_ENV")
        return lock.read_bytes() if folder and (lock := Path(folder, SPACK_LOCK)).is_file() else b""

    def ask(self, script: str, *arguments: str) -> str:
        return output_of(["/bin/sh", "-c", script, "sh", *arguments], self.environment)

    def find(self, names: Sequence[str], directory: str = "") -> list[Executable]:
        paths = {name: self._path_of(name, directory) for name in names}
        return [
            Executable(name=name, path=str(path), sha256=file_sha256(path))
            for name, path in paths.items()
            if path and path.is_absolute() and os.access(path, os.R_OK) and path.is_file()
        ]

    def mpi_library(self, ldd_says: str) -> str:
        return _loaded_mpi(ldd_says)

    def _path_of(self, name: str, directory: str) -> Path | None:
        if "/" in name:
            return Path(directory, name)
        folders = (str(Path(directory, each)) for each in os.get_exec_path(self.environment))
        found = shutil.which(name, path=os.pathsep.join(folders))
        return Path(found) if found else None


class InImage:
    def __init__(
        self, path: Path, site: Site, outside: Environment, folders: Sequence[Path] = ()
    ) -> None:
        sif.check_runnable(path, platform.machine())
        self.path = path
        self.environment = image_environment(outside, site, str(path), folders)
        self._runtime = find_runtime(self.environment)
        self._host_mpi = host_mpi(site, outside)

    @property
    def runtime_version(self) -> str:
        return self._runtime.version(self.environment)

    @property
    def mpirun_says(self) -> str:
        return self._mpi_and_lock[0]

    @property
    def spack_lock(self) -> bytes:
        return os.fsencode(self._mpi_and_lock[1])

    @cached_property
    def _mpi_and_lock(self) -> list[str]:
        """One start of the image answers both."""
        return self.ask(rf"mpirun --version; printf '\0'; {_PRINT_SPACK_LOCK}").split("\0")

    def ask(self, script: str, *arguments: str) -> str:
        command = ["sh", "-c", script, "sh", *arguments]
        return os.fsdecode(self._runtime.execute(str(self.path), command, self.environment))

    def find(self, names: Sequence[str], directory: str = "") -> list[Executable]:
        answers = self.ask(_FIND, directory or "/", *names).split("\0")
        found = [
            Executable(name=name, path=str(Path(path)), sha256=digest[:64])
            for name, path, digest in zip(names, answers[::2], answers[1::2], strict=False)
            if digest
        ]
        # A file that is bound in is the host's, and can change while the image does not.
        outside = {each.sha256 for each in Host(self.environment).find([e.path for e in found])}
        return [replace(each, in_image=each.sha256 not in outside) for each in found]

    def mpi_library(self, ldd_says: str) -> str:
        library = _loaded_mpi(ldd_says)
        if self._host_mpi and not Path(library).is_relative_to(self._host_mpi):
            raise InputError(
                f"image_mpi asks for the MPI in {self._host_mpi}, and the image's engine loads "
                f"{library or 'none that is known'}. The host's must be of the same family and "
                "ABI: Open MPI for iorig's images."
            )
        return library


def _loaded_mpi(ldd_says: str) -> str:
    loaded = _MPI_LIBRARY.search(ldd_says)
    return loaded[1] if loaded else ""
