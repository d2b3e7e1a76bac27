"""A rough forecast of how long a launch takes, before any has run."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from iorig.model.manifest import Site
from iorig.model.plan import Configuration, Point
from iorig.model.rundir import RunDirectory
from iorig.system.units import MIB

_START_S = 0.5
_NODE_MIB_S = 1000


@dataclass(frozen=True)
class Durations:
    seconds: Callable[[Point, Configuration], float]
    basis: str
    """What they come from."""
    is_guess: bool


def launch_durations(site: Site, earlier: RunDirectory | None = None) -> Durations:
    """Those of the `earlier` run that is to be repeated, as far as it has the same launches."""
    peak = site.usable_peak_mib_s
    measured = _measured(earlier) if earlier else {}

    def seconds(point: Point, each: Configuration) -> float:
        if known := measured.get(_key(point, each)):
            return known
        if each.stonewall:
            return _START_S + 2 * each.stonewall.seconds * each.repetitions
        mib_s = min(_NODE_MIB_S * (each.nodes or 1), peak or float("inf"))
        return _START_S + 2 * (each.bytes_per_pass or 0) * each.repetitions / MIB / mib_s

    assumed = (
        f"assuming {_START_S:g} s to start a launch and {_NODE_MIB_S:,} MiB/s for each node"
        + ", up to the site's peak" * bool(peak)
    )
    repeated = "by the launches of the run that it repeats, and for any others "
    return Durations(seconds, repeated * bool(measured) + assumed, is_guess=not measured)


def _key(point: Point, configuration: Configuration) -> object:
    return point.label, configuration.arm, configuration.bytes_per_pass, configuration.repetitions


def _measured(run: RunDirectory) -> dict[object, float]:
    seen: dict[object, list[float]] = defaultdict(list)
    for each in run.rounds():
        for launch in each.current.launches if each.current else ():
            if launch.outcome and launch.outcome.state == "done":
                seen[_key(each.point, launch.configuration)].append(launch.outcome.spent_s)
    return {key: fmean(own) for key, own in seen.items()}
