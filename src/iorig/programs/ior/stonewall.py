"""IOR under a time limit with wear-out: what can run so, and what its output says of the limit."""

import re
from collections.abc import Mapping

from iorig.model.errors import InputError
from iorig.model.manifest import Engine, Settings
from iorig.model.plan import Configuration
from iorig.model.stonewall import PARAMETER, STATUS_FILE, Progress, Stonewall
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.numbers import real
from iorig.programs.ior.parsing.records import Phase, Run, Summary
from iorig.system.units import GIB, MIB

CEILING = "maxBytesPerTask"

_FLAGS = re.compile(
    rf"-s (\d+) -D (\d+) -O stoneWallingWearOut=1 -O stoneWallingStatusFile={STATUS_FILE}(.*)", re.S
)
_IN_LOCKSTEP = ("MASTER", "ADIOS2")
_ONE_DECIMAL = 0.05
_SLACK = 0.02
# From here, one decimal is good to 1%.
_EXACT_ENOUGH = 5


def is_asked_for(parameters: Mapping[str, str], ceiling: str) -> bool:
    """A recipe that has no ceiling does not build on our time limit, whatever its names."""
    return ceiling in parameters and parameters.get(PARAMETER, "0") != "0"


def refuse_lost_limit() -> InputError:
    return InputError(
        f"{PARAMETER} would have no effect, as this recipe replaces the command or the flags that "
        "carry it."
    )


def refuse_fixed_amount(settings: Settings, names: tuple[str, ...], ceiling: str) -> None:
    if given := [name for name in names if name in settings.overrides]:
        raise InputError(
            f"with {PARAMETER}, the time decides the amount, so --set {given[0]} would have no "
            f"effect. To set an upper bound, use --set {ceiling}."
        )


def stonewall_of(configuration: Configuration, parameters: Mapping[str, str]) -> Stonewall | None:
    if not is_asked_for(parameters, CEILING):
        return None
    if not (found := _FLAGS.search(configuration.command)):
        raise refuse_lost_limit()
    others = found[3].split()
    if clash := next((each for each in others if re.match("-[sbtDW]", each)), None):
        raise InputError(
            f"IOR's {clash} does not go with {PARAMETER}. Give sizes as parameters, and check "
            "the data with -R."
        )
    if "-z" in others and ("-F" not in others or "-R" in others):
        raise InputError(
            f"with {PARAMETER}, random offsets need filePerProc=1 and do not go with -R."
        )
    return Stonewall(
        seconds=int(found[2]),
        most_steps=int(found[1]),
        ceiling=CEILING,
        step_bytes=(configuration.tasks or 1) * (configuration.block_bytes or 1),
    )


def obstacle(configuration: Configuration, apis: set[str], engine: Engine) -> str:
    """Of `apis`, one backend may work through another."""
    named, flags = {each.upper() for each in apis}, configuration.command.split()
    if api := next((each for each in _IN_LOCKSTEP if each in named), None):
        return f"{api} needs as many transfers from every task, so it cannot take {PARAMETER}"
    if "HDF5" in named and engine.kind == "ior" and not {"-c", "-F"}.intersection(flags):
        return f"IOR can hang at {PARAMETER} in a shared HDF5 file. Add -c to `options`"
    return ""


def reached_limit(run: Run, phase: Phase) -> bool:
    limit_s = real(run.options.get("deadlineForStonewalling"))
    return bool(phase.wear_out and limit_s and phase.wear_out.seconds >= limit_s)


def rate_at_limit(run: Run, phase: Phase) -> float | None:
    """In MiB/s of all tasks."""
    wear_out, tasks = phase.wear_out, run.tasks
    if not (wear_out and tasks and run.transfer_bytes and reached_limit(run, phase)):
        return None
    summary = _own_summary(run, phase)
    if summary and summary.limit_mib_s and summary.limit_s:
        # Development builds of both kinds carry the same version, so the counts decide first.
        rates = [summary.limit_mib_s, summary.limit_mib_s * tasks]
        if not re.match(r"3\.[0-3]|0\.", run.version):
            rates.reverse()
        least = max(wear_out.fewest * run.transfer_bytes, (wear_out.mean_gib - _ONE_DECIMAL) * GIB)
        most = min(wear_out.most * run.transfer_bytes, (wear_out.mean_gib + _ONE_DECIMAL) * GIB)
        for rate in rates:
            if least * (1 - _SLACK) <= rate * MIB * summary.limit_s / tasks <= most * (1 + _SLACK):
                return rate
    if min(wear_out.mean_gib, wear_out.seconds) >= _EXACT_ENOUGH:
        return round(wear_out.mean_gib * GIB / MIB * tasks / wear_out.seconds, 2)
    return None


def progress_of(stdout: str) -> Progress | None:
    phases = [(run, phase) for run in parse_output(stdout).runs for phase in run.phases]
    run, write = phases[0] if phases else (None, None)
    if not (run and write and write.wear_out and write.total_s):
        return None
    if not (run.transfer_bytes and run.block_bytes and write.wear_out.fewest):
        return None
    writing_s = write.total_s + (run.sync_s or 0)
    return Progress(
        steps=write.wear_out.most * run.transfer_bytes / run.block_bytes,
        imbalance=write.wear_out.most / write.wear_out.fewest,
        seconds_to_limit=write.wear_out.seconds or writing_s,
        writing_s=writing_s,
        later_s=sum(phase.total_s or 0 for _, phase in phases[1:]),
    )


def _own_summary(run: Run, phase: Phase) -> Summary | None:
    own = (each for each in run.summaries if each.mean.access == phase.access)
    return next((each for each in own if each.repetitions == 1), None)
