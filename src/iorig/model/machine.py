"""What a program may ask of the place where its ranks run."""

from collections.abc import Sequence
from typing import Protocol

from iorig.model.manifest import Executable


class Machine(Protocol):
    """The host with the site's environment, or the inside of the run's image."""

    @property
    def environment(self) -> dict[str, str]: ...

    @property
    def mpirun_says(self) -> str:
        """The answer to `mpirun --version`. Empty where there is no MPI."""

    def ask(self, script: str, *arguments: str) -> str:
        """What a script for `sh` prints."""

    def find(self, names: Sequence[str], directory: str = "") -> list[Executable]:
        """Those that exist: on the PATH or, for a name with a slash, from the directory."""

    def mpi_library(self, ldd_says: str) -> str:
        """The MPI that a program loads. It is refused if the site asks for another."""
