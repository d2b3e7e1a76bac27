"""Which of a candidate's settings a launch shows not to have been in force."""

from collections.abc import Iterator, Mapping

from iorig.model.program import LaunchOutput
from iorig.planning.settings import HINT, is_for_mpi_io
from iorig.programs.ior.mpi_io import MpiIoRequest, applies_to_calls
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.hints import ROMIO_HINT
from iorig.results.striping import Striping, stripe_count
from iorig.system.units import parse_size
from iorig.tools.tune.combinations import STRIPE_COUNT, STRIPE_SIZE


def idle_settings(settings: Mapping[str, str], launch: LaunchOutput) -> frozenset[str]:
    """What cannot be observed is left to the check, which measures each setting's effect."""
    hints = {
        name.removeprefix(HINT): value for name, value in settings.items() if is_for_mpi_io(name)
    }
    is_known = launch.configuration.program != "command"
    idle = _idle_in_ior(hints, launch) if is_known else _not_listed(hints, launch)
    return frozenset([*(HINT + key for key in idle), *_other_layout(settings, launch)])


def _idle_in_ior(hints: dict[str, str], launch: LaunchOutput) -> set[str]:
    request, striping = (
        MpiIoRequest.of(launch.configuration.command, launch.stack),
        Striping.of(launch),
    )
    runs = parse_output(launch.stdout, launch.stderr).runs if hints else []
    working = {
        key
        for run in runs
        for access in {phase.access for phase in run.phases} & {"write", "read"}
        for key in request.hints_for(run, access)
        if request.is_taken(key, run, striping) and applies_to_calls(key, run)
    }
    return hints.keys() - working


def _not_listed(hints: dict[str, str], launch: LaunchOutput) -> set[str]:
    """ROMIO lists the hints of each file that it opens. The program's own outrank ours."""
    listed = set(ROMIO_HINT.findall(launch.stdout)) if hints else set()
    return {key for key, value in hints.items() if listed and (key, value) not in listed}


def _other_layout(settings: Mapping[str, str], launch: LaunchOutput) -> Iterator[str]:
    striping = Striping.of(launch)
    for name, value in settings.items():
        count = stripe_count(value) if name in (STRIPE_COUNT, f"{HINT}striping_factor") else None
        size = parse_size(value) if name in (STRIPE_SIZE, f"{HINT}striping_unit") else None
        if striping.differs(count=count, size=size):
            yield name
