"""Which MPI-IO library served a launch, and which of its hints that library cannot have used.

`MPI_File_get_info`, and so IOR's -H, repeats whatever was asked. Only ROMIO's own list counts.
"""

import re
from dataclasses import dataclass

from iorig.model.manifest import Stack
from iorig.results.parsing.records import Run

ROMIO, OMPIO = "romio", "ompio"

_HINT_PREFIX = "IOR_HINT__MPI__"
_ASSIGNMENT = re.compile(
    r"""\b(IOR_HINT__MPI__\w+|OMPI_MCA_io|ROMIO_PRINT_HINTS)=["']?([^\s"']*)"""
)
_MCA_OPTION = re.compile(r"""-mca io ["']?([^\s"']+)""")
_OVER_MPI_IO = frozenset(("MPIIO", "HDF5", "NCMPI"))
_ROMIO_ONLY = ("romio_", "ind_rd_", "ind_wr_", "cb_config_list")
_SIEVING = ("romio_ds_", "ind_rd_", "ind_wr_")
_BUFFERING = ("romio_cb_", "cb_")
_FOR_PNETCDF = ("nc_", "pnetcdf_")
_OF_THE_OTHER_ACCESS = {"write": re.compile("_read$|_rd_"), "read": re.compile("_write$|_wr_")}


@dataclass(frozen=True)
class MpiIoRequest:
    """What a launch asked of MPI-IO, in its command or in the environment around it."""

    hints: dict[str, str]
    selection: str
    """Open MPI's `io` parameter."""
    wants_romio_list: bool
    open_mpi: bool

    @classmethod
    def of(cls, command: str, stack: Stack | None) -> "MpiIoRequest":
        variables = (stack.environment if stack else {}) | dict(_ASSIGNMENT.findall(command))
        option = _MCA_OPTION.search(command)
        return cls(
            hints={
                name.removeprefix(_HINT_PREFIX): value
                for name, value in variables.items()
                if name.startswith(_HINT_PREFIX) and value
            },
            selection=option[1] if option else variables.get("OMPI_MCA_io", ""),
            wants_romio_list="ROMIO_PRINT_HINTS" in variables,
            open_mpi=bool(stack and "Open MPI" in stack.versions.get("mpi", "")),
        )

    def component(self, run: Run) -> str:
        """Empty unless the output shows it, or the selection leaves Open MPI no other."""
        if run.romio_hints:
            return ROMIO
        if not self.open_mpi or _api(run) not in _OVER_MPI_IO:
            return ""
        if self.selection.startswith((ROMIO, f"^{OMPIO}")) and "," not in self.selection:
            return ROMIO
        if self.selection == OMPIO or self.selection.startswith(f"^{ROMIO}"):
            return OMPIO
        return OMPIO if self.wants_romio_list else ""

    def has_ineffective_hint(self, run: Run, access: str, filesystem: str) -> bool:
        return any(
            not (self._is_taken(key, run, filesystem) and _applies_to_calls(key, run))
            for key in self.hints
            if not _OF_THE_OTHER_ACCESS[access].search(key)
        )

    def _is_taken(self, key: str, run: Run, filesystem: str) -> bool:
        if key.startswith(_FOR_PNETCDF):
            return _api(run) == "NCMPI"
        if run.romio_hints:
            return (key, self.hints[key]) in run.romio_hints
        # Open MPI's default is OMPIO, though some releases step back to ROMIO on Lustre.
        default = OMPIO if self.open_mpi and filesystem != "lustre" else ""
        ignored = (self.component(run) or default) == OMPIO and key.startswith(_ROMIO_ONLY)
        return _api(run) in _OVER_MPI_IO and not ignored


def _api(run: Run) -> str:
    """MASTER's version string names the API that its one writer uses."""
    api = run.api.upper()
    return run.api_version.partition(" ")[0] if api == "MASTER" else api


def _applies_to_calls(key: str, run: Run) -> bool:
    collective, view = (run.options.get(name) != "0" for name in ("collective", "useFileView"))
    if key.startswith(_SIEVING):
        # ROMIO sieves only through a file view with gaps, which HDF5 sets for collective calls.
        has_view = view or (collective and _api(run) == "HDF5")
        return has_view and run.tasks != 1 and run.options.get("filePerProc") != "1"
    return collective or not key.startswith(_BUFFERING)
