"""Turns the settings `env.NAME` and `hint.NAME` into an environment that reaches every rank.

Settings are a mapping from such names to one value each. An empty value sets nothing.
"""

import re
import shlex
from collections.abc import Mapping

from iorig.model.plan import RECIPE_HOME_VARIABLE
from iorig.system.apptainer.commands import EXEC

ENV, HINT = "env.", "hint."
HINTS_SCRIPT = "common/hints.sh"
HINT_VARIABLE = "IOR_HINT__MPI__"
LIBRARY_VARIABLE = "OMPI_MCA_io"

# OMPIO reads no hints file, but has a parameter for each of these.
_OMPIO_VARIABLES = {
    "cb_nodes": "OMPI_MCA_io_ompio_num_aggregators",
    "cb_buffer_size": "OMPI_MCA_io_ompio_bytes_per_agg",
    "striping_factor": "OMPI_MCA_fs_lustre_stripe_width",
    "striping_unit": "OMPI_MCA_fs_lustre_stripe_size",
}
_FOR_PNETCDF = ("nc_", "pnetcdf_")
_ABOVE_MPI_IO = (*_FOR_PNETCDF, "iorig_")
_FOR_A_DRIVER = ("striping_", "romio_lustre_")
ENV_LIST = "OMPI_MCA_mca_base_env_list"
_MPIRUN = re.compile(r"\b(?:mpirun|mpiexec|orterun)(?=\s)")
_MPIRUN_OPTION = r"\s+-\S*mca\s+\S+\s+\S+|\s+-\S+(?<!mca)(?:\s+[^-\s]\S*)?"
_MPIRUN_WITH_X = re.compile(rf"{_MPIRUN.pattern}(?:{_MPIRUN_OPTION})*?\s+-x\s")
_MCA_OPTION = re.compile(r"-mca io ['\"]?([^\s'\"]+)")

Settings = Mapping[str, str]


def is_setting(name: str) -> bool:
    return name.startswith((ENV, HINT))


def hints_of(settings: Settings) -> dict[str, str]:
    """With `KEY VALUE` on each line, these are the file that ROMIO_HINTS has to name."""
    return _given(settings, HINT)


def is_for_mpi_io(name: str) -> bool:
    """A hint that the MPI itself reads, and not a library above it."""
    return name.startswith(HINT) and not name.removeprefix(HINT).startswith(_ABOVE_MPI_IO)


def needs_romio(name: str) -> bool:
    return is_for_mpi_io(name) and name.removeprefix(HINT) not in _OMPIO_VARIABLES


def variables_of(settings: Settings) -> dict[str, str]:
    """All but ROMIO_HINTS. Each MPI ignores the variables of the others."""
    hints = hints_of(settings)
    for_mpi = {key: value for key, value in hints.items() if not key.startswith(_ABOVE_MPI_IO)}
    variables = {_OMPIO_VARIABLES[key]: hints[key] for key in hints if key in _OMPIO_VARIABLES}
    # ROMIO's own do not go this way: Open MPI 5 loses a hint that is also given at the open.
    variables |= {HINT_VARIABLE + key: hints[key] for key in hints if key not in for_mpi}
    if pnetcdf := [f"{key}={hints[key]}" for key in hints if key.startswith(_FOR_PNETCDF)]:
        variables["PNETCDF_HINTS"] = ";".join(pnetcdf)
    if for_mpi:
        pairs = (f"{key}={_for_cray(value)}" for key, value in for_mpi.items())
        variables["MPICH_MPIIO_HINTS"] = ":".join(["*", *pairs])
    # Whatever the value, so that a hint and its absence are compared in one library.
    if any(needs_romio(name) for name in settings):
        variables[LIBRARY_VARIABLE] = "^ompio"
    if any(name.startswith(tuple(HINT + key for key in _FOR_A_DRIVER)) for name in settings):
        variables["I_MPI_EXTRA_FILESYSTEM"] = "on"
    return variables | _given(settings, ENV)


def command_with(command: str, settings: Settings) -> str:
    """For hints, the run's inputs must hold HINTS_SCRIPT."""
    variables = variables_of(settings)
    if library_chosen_in(command) and not settings.get(ENV + LIBRARY_VARIABLE):
        variables.pop(LIBRARY_VARIABLE, None)
    words = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
    lines = [" ".join(["export", *words])] if words else []
    # An image's own variables outrank the host's. ROMIO_HINTS may yet change on the way.
    if inside := [word for word in words if not word.startswith("ROMIO_HINTS=")]:
        command = command.replace(EXEC, " ".join([EXEC, "env", *inside]))

    names = list(variables)
    if hints := hints_of(settings):
        options = (f"--hint {shlex.quote(f'{key}={value}')}" for key, value in hints.items())
        lines.append(" ".join([f'source "${RECIPE_HOME_VARIABLE}/{HINTS_SCRIPT}"', *options]))
        names = list(dict.fromkeys([*names, "ROMIO_HINTS"]))

    # Only Open MPI's mpirun keeps variables from other nodes. It refuses its list beside -x.
    if _MPIRUN_WITH_X.search(command):
        command = _MPIRUN.sub(r"\g<0>" + "".join(f" -x {name}" for name in names), command)
    elif names:
        lines.append(f'export {ENV_LIST}="${{{ENV_LIST}:+${ENV_LIST};}}{";".join(names)}"')
    return "\n".join([*lines, command])


def assignments_of(variable: str) -> re.Pattern[str]:
    """Finds `NAME=VALUE` in shell text, with the value as its group."""
    return re.compile(rf"""(?<![^\s;(]){variable}=((?:'[^']*'|"[^"]*"|[^\s;&|)'"])*)""")


def library_chosen_in(command: str) -> str:
    """Open MPI's `io` parameter, where the command gives it."""
    chosen = _MCA_OPTION.findall(command) or assignments_of(LIBRARY_VARIABLE).findall(command)
    return chosen[-1].strip("'\"") if chosen else ""


def _given(settings: Settings, prefix: str) -> dict[str, str]:
    return {
        name.removeprefix(prefix): value
        for name, value in sorted(settings.items())
        if name.startswith(prefix) and value
    }


def _for_cray(value: str) -> str:
    return f"#{value}#" if re.search("[:,]", value) else value
