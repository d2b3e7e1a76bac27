"""What a plan will cost."""

from collections import Counter

from msgspec import Struct

from iorig.model.manifest import Settings, Site
from iorig.model.plan import Configuration, Plan
from iorig.system.units import MIB


class Estimate(Struct, frozen=True, kw_only=True):
    """Of the whole matrix, the configurations beyond the site's limits included."""

    bytes_total: int
    bytes_per_pass: int
    configurations: int
    launches: int
    jobs: int
    peak_bytes: int
    node_hours: float | None


def estimate(plan: Plan, site: Site, settings: Settings) -> Estimate:
    configurations = list(plan.configurations())

    def written(configuration: Configuration) -> int:
        return (configuration.bytes_per_pass or 0) * configuration.repetitions * settings.rounds

    # Each byte is written and read; the peak makes this the least that the run can take.
    node_bytes = sum(2 * written(each) * (each.nodes or 1) for each in configurations)
    peak = site.usable_peak_mib_s
    return Estimate(
        bytes_total=sum(map(written, configurations)),
        bytes_per_pass=sum(each.bytes_per_pass or 0 for each in configurations),
        configurations=len(configurations),
        launches=len(configurations) * settings.rounds,
        jobs=len({point.nodes for point in plan.points}),
        peak_bytes=peak_bytes(configurations * settings.rounds, keep=settings.keep),
        node_hours=node_bytes / MIB / peak / 3600 if peak else None,
    )


def peak_bytes(launches: list[Configuration], *, keep: bool) -> int:
    """The scratch space that these launches need. Repetitions overwrite one another."""
    sizes = [configuration.bytes_per_pass or 0 for configuration in launches]
    return sum(sizes) if keep else max(sizes, default=0)


def size_warnings(plan: Plan) -> list[str]:
    unsized = Counter(
        "that write until a time limit; a pilot forecasts those when the run starts"
        if each.stonewall
        else "whose recipe does not state how much they write"
        for each in plan.configurations()
        if each.bytes_per_pass is None
    )
    return [f"the sizes leave out {count} configuration(s) {why}" for why, count in unsized.items()]


def plan_warnings(plan: Plan, site: Site) -> list[str]:
    total = sum(1 for _ in plan.configurations())
    beyond = Counter(point.skipped for point in plan.points for _ in point.configurations)
    warnings = [
        f"site {site.name} cannot hold {count} of the {total} configurations ({limit}); "
        "they will be skipped"
        for limit, count in beyond.items()
        if limit
    ]
    if not any(
        each.arm == point.baseline for point in plan.points for each in point.configurations
    ):
        baseline = plan.points[0].baseline
        warnings.append(f"the baseline {baseline} is not run, so no arm is judged against it")
    return warnings
