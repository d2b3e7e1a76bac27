"""What a command that uses MPI-IO needs of the MPI and of the scratch space."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.machine import Machine
from iorig.model.manifest import Stack
from iorig.model.plan import Configuration
from iorig.programs.ior.mpi_io import OMPIO, ROMIO, MpiIoRequest, library_chosen_by
from iorig.system.environment import Environment, output_of
from iorig.system.lustre import has_progressive_default

_INSTEAD = {
    "romio": "Use Open MPI 4 or 5 built with ROMIO, or MPICH. Or compare OMPIO's own settings: "
    "mpiio-vs-hdf5 does with --set ioComponent=ompio.",
    "ompio": "Only Open MPI has it.",
}


def with_mpi_io(
    stack: Stack, configurations: Sequence[Configuration], host: Machine, image: Machine | None
) -> Stack:
    """Adds the MPI's libraries, and refuses a striping that would mislead."""
    if stack.filesystem == "lustre":
        _refuse_a_size_alone(configurations, Path(stack.scratch))
    if not any(library_chosen_by(each.command) for each in configurations):
        return stack
    main = image if image and all(each.uses_image for each in configurations) else host
    return replace(stack, mpi_io=_mpi_io_libraries(main.mpirun_says, main.environment))


def missing_library(configuration: Configuration, stack: Stack) -> str:
    chosen = library_chosen_by(configuration.command)
    if chosen and stack.mpi_io and chosen not in stack.mpi_io:
        return f"this MPI has no {chosen.upper()}. {_INSTEAD[chosen]}"
    return ""


def _refuse_a_size_alone(configurations: Sequence[Configuration], scratch: Path) -> None:
    setting = next(filter(None, map(_size_alone, configurations)), "")
    if setting and has_progressive_default(scratch if scratch.exists() else scratch.parent):
        raise InputError(
            f"the default layout of {scratch} is progressive, and {setting} alone would replace "
            "it with one stripe. Set stripeCount too."
        )


def _size_alone(configuration: Configuration) -> str:
    """The setting that gives a stripe size, if nothing gives a count."""
    if configuration.parameters.get("stripeCount", "0") != "0":
        return ""
    if configuration.parameters.get("stripeSize", "0") != "0":
        return "stripeSize"
    hints = MpiIoRequest.of(configuration.command, None).hints
    return "striping_unit" if "striping_unit" in hints and "striping_factor" not in hints else ""


def _mpi_io_libraries(mpirun_says: str, environment: Environment) -> list[str]:
    if re.search(r"HYDRA|Intel\(R\) MPI", mpirun_says):
        return [ROMIO]
    version = re.search(r"\(Open MPI\) (\d\S*)", mpirun_says)
    ompi_info = shutil.which("ompi_info", path=environment["PATH"])
    said = output_of([ompi_info, "--parsable"], environment) if version and ompi_info else ""
    # The ompi_info on the PATH may be another MPI's, as when the ranks run in an image.
    if not version or f"ompi:version:full:{version[1]}\n" not in said:
        return []
    return [name for name in (OMPIO, ROMIO) if f"mca:io:{name}" in said]
