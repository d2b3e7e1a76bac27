"""Which MPI-IO library served a launch, and which of its hints that library cannot have used.

`MPI_File_get_info`, and so IOR's -H, repeats whatever was asked. Only ROMIO's own list counts,
and for striping only the files.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from iorig.model.manifest import Stack
from iorig.programs.ior.parsing.numbers import integer
from iorig.programs.ior.parsing.records import Run
from iorig.results.striping import Striping, stripe_count

ROMIO, OMPIO = "romio", "ompio"

_HINT_PREFIX = "IOR_HINT__MPI__"
_ASSIGNMENT = re.compile(
    r"""\b(IOR_HINT__MPI__\w+|OMPI_MCA_io|ROMIO_PRINT_HINTS)=["']?([^\s"';]*)"""
)
_HPIO_HINT = re.compile(r"""--hint ["']?(\w+)=([^\s"']*)""")
_MCA_OPTION = re.compile(r"""-mca io ["']?([^\s"']+)""")
_OVER_MPI_IO = frozenset(("MPIIO", "HDF5", "NCMPI"))
_ROMIO_ONLY = ("romio_", "ind_rd_", "ind_wr_", "cb_config_list")
_KNOWN_TO_ROMIO = re.compile(
    r"cb_(?:buffer_size|nodes|config_list)|ind_(?:rd|wr)_buffer_size|start_iodevice"
    r"|direct_(?:read|write)|romio_(?:(?:cb|ds)_(?:read|write)|no_indep_rw|min_fdomain_size"
    r"|cb_(?:pfr|fr_types|fr_alignment|ds_threshold|alltoall)|lustre_\w+|visibility_immediate)"
)
_STRIPE_COUNT = ("striping_factor", "stripe_width")
_STRIPE_SIZE = ("striping_unit", "stripe_size")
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
    by_hints_file: bool
    """A script of the recipes hands the hints to ROMIO in a file."""
    mpi: str

    @classmethod
    def of(cls, command: str, stack: Stack | None) -> "MpiIoRequest":
        """Without a stack, what the command alone asks."""
        variables = (stack.environment if stack else {}) | dict(_ASSIGNMENT.findall(command))
        option = _MCA_OPTION.search(command)
        hints = {
            name.removeprefix(_HINT_PREFIX): value
            for name, value in variables.items()
            if name.startswith(_HINT_PREFIX)
        } | dict(_HPIO_HINT.findall(command))
        return cls(
            hints={key: text for key, text in hints.items() if text and key[:6] != "iorig_"},
            selection=option[1] if option else variables.get("OMPI_MCA_io", ""),
            wants_romio_list="ROMIO_PRINT_HINTS" in variables,
            by_hints_file="hints.sh" in command or ("wrapper.sh" in command and not option),
            mpi=stack.versions.get("mpi", "") if stack else "",
        )

    @property
    def library(self) -> str:
        """The one that the selection leaves Open MPI, if it leaves one."""
        if self.selection.startswith((ROMIO, f"^{OMPIO}")) and "," not in self.selection:
            return ROMIO
        return OMPIO if self.selection == OMPIO or self.selection.startswith(f"^{ROMIO}") else ""

    @property
    def open_mpi(self) -> int:
        """Its major version, or 0 for another MPI."""
        return integer(self.mpi.partition("Open MPI ")[2]) or 0

    def component(self, run: Run) -> str:
        """Empty unless the output shows it, or the selection leaves Open MPI no other."""
        if run.romio_hints:
            return ROMIO
        if not self.open_mpi or not uses_mpi_io(run):
            return ""
        return self.library or (OMPIO if self.wants_romio_list else "")

    def ran_on_another_library(self, run: Run) -> bool:
        if not self.library or not uses_mpi_io(run):
            return False
        is_other_mpi = bool(self.mpi) and not self.open_mpi
        return (ROMIO if is_other_mpi else self.component(run)) not in ("", self.library)

    def hints_for(self, run: Run, access: str) -> Iterator[str]:
        # A recipe gives these whatever the file system, and only ROMIO's Lustre driver reads them.
        on_lustre = ("romio_filesystem_type", "LUSTRE:") in run.romio_hints
        return (
            key
            for key in self.hints
            if not _OF_THE_OTHER_ACCESS[access].search(key)
            if on_lustre or not key.startswith("romio_lustre_")
        )

    def is_taken(self, key: str, run: Run, striping: Striping) -> bool:
        if key.startswith(_FOR_PNETCDF):
            return _api(run) == "NCMPI"
        if not uses_mpi_io(run):
            return False
        if key in _STRIPE_COUNT:
            return not striping.differs(count=stripe_count(self.hints[key]))
        if key in _STRIPE_SIZE:
            return not striping.differs(size=integer(self.hints[key]))
        if run.romio_hints:
            # Open MPI 5's ROMIO lists even the keys that it does not know.
            known = self.open_mpi < 5 or bool(_KNOWN_TO_ROMIO.fullmatch(key))
            return known and (key, self.hints[key]) in run.romio_hints
        if self.component(run) == ROMIO:
            return self.open_mpi < 5 or self.by_hints_file
        # Open MPI's default is OMPIO, though some releases step back to ROMIO on Lustre.
        default = OMPIO if self.open_mpi and striping.filesystem != "lustre" else ""
        return not ((self.component(run) or default) == OMPIO and key.startswith(_ROMIO_ONLY))


@lru_cache
def library_chosen_by(command: str) -> str:
    """By the command itself, and not just by the environment around it."""
    return MpiIoRequest.of(command, None).library


@lru_cache(maxsize=4)
def own_hints(commands: frozenset[str]) -> dict[str, frozenset[str]]:
    """For each command of a plan, the hints that not all of them give alike."""
    hints = {command: set(MpiIoRequest.of(command, None).hints.items()) for command in commands}
    common = set.intersection(*hints.values()) if hints else set()
    return {command: frozenset(dict(given - common)) for command, given in hints.items()}


def uses_mpi_io(run: Run) -> bool:
    return _api(run) in _OVER_MPI_IO


def _api(run: Run) -> str:
    """MASTER's version string names the API that its one writer uses."""
    api = run.api.upper()
    return run.api_version.partition(" ")[0] if api == "MASTER" else api


def applies_to_calls(key: str, run: Run) -> bool:
    collective, view = (run.options.get(name) != "0" for name in ("collective", "useFileView"))
    if key.startswith(_SIEVING):
        # ROMIO sieves only through a file view with gaps, which HDF5 sets for collective calls.
        has_view = view or (collective and _api(run) == "HDF5")
        return has_view and run.tasks != 1 and run.options.get("filePerProc") != "1"
    return collective or not key.startswith(_BUFFERING)
