"""settings.sh, which gives the winner to a program that knows nothing of iorig."""

import shlex
import textwrap
from collections.abc import Iterator

from iorig.model.manifest import Stack
from iorig.model.plan import DATA_VARIABLE, Configuration
from iorig.model.tuning import Candidate, Tuning
from iorig.planning.settings import (
    ENV,
    ENV_LIST,
    HINT,
    HINT_VARIABLE,
    LIBRARY_VARIABLE,
    is_for_mpi_io,
    variables_of,
)
from iorig.tools.tune.combinations import ROMIO, STRIPING
from iorig.tools.tune.mpi import Mpi

SCRIPT_FILE = "settings.sh"

_WIDTH = 98
_CRAY_HINTS = "MPICH_MPIIO_HINTS"
_FAMILY_BY_PREFIX = {"OMPI_": "Open MPI", "I_MPI_": "Intel MPI", _CRAY_HINTS: "Cray MPICH"}
# Named by its content and moved into place, so that jobs which start together cannot clash.
_HINTS_FILE = """\
iorig_hints=$({{
    printf '%s\\n' {lines}
    cat "${{ROMIO_HINTS:-/etc/romio-hints}}" 2>/dev/null || true
}} | awk '!seen[$1]++')
iorig_file=${{XDG_CACHE_HOME:-${{HOME:-$PWD}}/.cache}}/iorig/romio-hints-$(
    printf '%s' "$iorig_hints" | cksum | tr -cd 0-9
)
if mkdir -p "${{iorig_file%/*}}" && iorig_new=$(mktemp "$iorig_file.XXXXXX") &&
    printf '%s\\n' "$iorig_hints" >|"$iorig_new" && command mv -f "$iorig_new" "$iorig_file"; then
    export ROMIO_HINTS="$iorig_file"
else
    echo "settings.sh: the hints are not in force. Set XDG_CACHE_HOME to a folder to write in." >&2
fi
unset iorig_hints iorig_file iorig_new"""
_STRIPES = f"""\
if [ -n "${{{{{DATA_VARIABLE}:-}}}}" ]; then
    lfs setstripe {{options}} "${DATA_VARIABLE}" ||
        echo "settings.sh: ${DATA_VARIABLE} is not striped as advised." >&2
else
    echo "settings.sh: nothing is striped. Set {DATA_VARIABLE} to the output folder first." >&2
fi"""


def no_settings(answer: str) -> str:
    return _script([_comment(f"{answer} This file therefore sets nothing.")])


def settings_script(
    answer: str, winner: Candidate, launched: Configuration, tuning: Tuning, stack: Stack
) -> str:
    """`launched` is the winner as it ran, at its widest point."""
    mpi = Mpi.of(stack, launched.command)
    settings = {name: value for name, value in winner.environment.items() if value}
    hints = {n.removeprefix(HINT): value for n, value in settings.items() if is_for_mpi_io(n)}
    variables = _variables(settings, mpi)
    which = stack.versions["mpi"] if mpi.release else mpi.family or "any MPI"
    parts = [
        _comment(
            f"{answer} Source this file in the job script, before the program starts. It is "
            f"written for {which} on {stack.filesystem}."
        ),
        *_not_set_here(winner, tuning, variables),
        "\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items()),
        "\n".join(
            f"unset {name.removeprefix(ENV)}"
            for name, value in winner.environment.items()
            if name.startswith(ENV) and not value
        ),
    ]
    passed_on = [name for name in variables if not name.startswith("OMPI_")]
    if hints and _reads_hints_file(mpi, stack):
        parts.append(_hints_file(hints, mpi))
        passed_on.append("ROMIO_HINTS")
    if passed_on and mpi.may_be_open_mpi:
        parts += _forwarding(passed_on, launched)
    if any(name in winner.settings for name in STRIPING):
        parts.append(_stripes(launched))
    return _script(parts)


def _script(parts: list[str]) -> str:
    return "# shellcheck shell=sh\n" + "\n\n".join(filter(None, parts)) + "\n"


def _comment(text: str) -> str:
    """Every line of it, whatever a user's value holds."""
    lines = textwrap.wrap(" ".join(text.split()), _WIDTH, break_on_hyphens=False)
    return "\n".join(f"# {line}" for line in lines)


def _variables(settings: dict[str, str], mpi: Mpi) -> dict[str, str]:
    """Those that the user named, and of those that carry the hints, the ones for this MPI."""
    variables = variables_of(settings)
    if mpi.library == "romio" and any(map(is_for_mpi_io, settings)):
        variables.setdefault(LIBRARY_VARIABLE, ROMIO)

    def is_obeyed(name: str) -> bool:
        family = next((each for key, each in _FAMILY_BY_PREFIX.items() if name.startswith(key)), "")
        for_ompio = name.startswith("OMPI_") and name != LIBRARY_VARIABLE
        if name.startswith(HINT_VARIABLE) or (for_ompio and mpi.library == "romio"):
            return False
        return not (family and mpi.family) or family == mpi.family

    return {n: value for n, value in variables.items() if ENV + n in settings or is_obeyed(n)}


def _reads_hints_file(mpi: Mpi, stack: Stack) -> bool:
    if mpi.library == "ompio" or mpi.family == "Cray MPICH":
        return False
    return mpi.library == "romio" or not mpi.family or stack.filesystem == "lustre"


def _not_set_here(winner: Candidate, tuning: Tuning, variables: dict[str, str]) -> Iterator[str]:
    for name in needing_change(winner):
        own = f", in place of {tuning.own_values[name]}" if name in tuning.own_values else ""
        yield _comment(
            f"NOT SET HERE: {name}={winner.settings[name]}{own}. The gain includes this, and it "
            "needs a change to the program or to the command that starts it."
        )
    if shared := [
        f"{name.removeprefix(ENV)}={value}"
        for name, value in tuning.own_environment.items()
        if name not in winner.environment and name.removeprefix(ENV) not in variables
    ]:
        yield _comment(f"The defaults had these too, so they are not set here: {' '.join(shared)}")


def needing_change(winner: Candidate) -> list[str]:
    """Only a program that passes them to MPI_File_open has the hints of iorig's own library."""
    ours = [name for name in winner.settings if name.startswith(f"{HINT}iorig_")]
    return [*winner.needs_change, *ours]


def _hints_file(hints: dict[str, str], mpi: Mpi) -> str:
    text = (
        "ROMIO reads its hints from a file, which the nodes must see. Those that the program sets "
        "itself outrank these, and ROMIO_PRINT_HINTS=1 lists the outcome."
    )
    if mpi.release >= 5:
        text += " Some releases of Open MPI 5 ignore the file, so check that after an upgrade."
    lines = shlex.join(f"{key} {value}" for key, value in hints.items())
    return f"{_comment(text)}\n{_HINTS_FILE.format(lines=lines)}"


def _forwarding(names: list[str], launched: Configuration) -> list[str]:
    """Only Open MPI's mpirun keeps variables from other nodes. It refuses its list beside -x."""
    words = launched.command.split()
    starts_ranks = any(each.rpartition("/")[2] in ("mpirun", "mpiexec") for each in words)
    if starts_ranks and (launched.nodes or 1) > 1 and "-x" not in words:
        listed = ";".join(names)
        return [
            _comment("This takes them to the other nodes. If you give mpirun -x, use that instead.")
            + f'\nexport {ENV_LIST}="${{{ENV_LIST}:+${ENV_LIST};}}{listed}"'
        ]
    if not (starts_ranks or launched.launcher):
        return []
    options = " ".join(f"-x {name}" for name in names)
    return [_comment(f"Under Open MPI's mpirun, ranks on other nodes need {options}.")]


def _stripes(launched: Configuration) -> str:
    count, size = (launched.parameters.get(name, "0") for name in STRIPING)
    # Lustre reads a count of 0 as the whole file system's default, not as the folder's own.
    own = f'"$(lfs getstripe -d -c "${DATA_VARIABLE}" | tr -d \'[:space:]\')"'
    options = f"-c {own if count == '0' else shlex.quote(count)}"
    options += f" -S {shlex.quote(size)}" * (size != "0")
    text = (
        f"Set {DATA_VARIABLE} to the folder of the program's files before you source this. Only "
        "new files get the layout, which stays on the folder and replaces a progressive one."
    )
    return f"{_comment(text)}\n{_STRIPES.format(options=options)}"
