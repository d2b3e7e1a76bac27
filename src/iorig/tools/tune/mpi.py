"""Which MPI a site has, as far as that decides how a setting reaches a program."""

import re
from dataclasses import dataclass
from typing import Literal

from iorig.model.manifest import Stack
from iorig.planning.settings import LIBRARY_VARIABLE, library_chosen_in

Family = Literal["Open MPI", "Cray MPICH", "Intel MPI", "MPICH", ""]


@dataclass(frozen=True)
class Mpi:
    family: Family
    """Empty if it is unknown."""
    release: int = 0
    """Open MPI's major one."""
    library: Literal["romio", "ompio", ""] = ""
    """Empty where Open MPI chooses: OMPIO, though some releases take ROMIO on Lustre."""

    @classmethod
    def of(cls, stack: Stack, command: str) -> "Mpi":
        """`command` may choose Open MPI's library."""
        version = stack.versions.get("mpi", "")
        if found := re.search(r"Open ?(?:MPI|RTE) (\d+)", version):
            return cls("Open MPI", int(found[1]), _library(stack, command))
        # Cray's has no mpirun to ask, but its module sets this.
        if "cray" in stack.environment.get("MPICH_DIR", "").lower():
            return cls("Cray MPICH", library="romio")
        if "Intel" in version:
            return cls("Intel MPI", library="romio")
        # This is all that MPICH's mpirun prints on that line.
        if version.startswith("Version:"):
            return cls("MPICH", library="romio")
        return cls("", library=_library(stack, command))

    @property
    def may_be_open_mpi(self) -> bool:
        return self.family in ("Open MPI", "")


def _library(stack: Stack, command: str) -> Literal["romio", "ompio", ""]:
    chosen = library_chosen_in(command) or stack.environment.get(LIBRARY_VARIABLE, "")
    if chosen.startswith(("romio", "^ompio")):
        return "romio"
    return "ompio" if chosen.startswith(("ompio", "^romio")) else ""
