"""What a plan will cost."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import asdict

from iorig.model.manifest import FEWEST_ROUNDS, Settings, Site
from iorig.model.plan import Configuration, Plan, Point
from iorig.model.stonewall import Stonewall
from iorig.planning.duration import Durations, launch_durations
from iorig.system.units import MIB, format_size


class Cost(Struct, frozen=True, kw_only=True):
    """Of so many rounds at each point that is not skipped."""

    bytes_total: int
    launches: int
    node_hours: float | None
    rounds: int
    wall_s: float
    """Without any wait in a queue."""


class Estimate(Cost, frozen=True, kw_only=True):
    """The most that a run can cost. Its fields are the keys that `iorig plan --json` prints."""

    least: Cost
    wall_basis: str
    jobs: int
    peak_bytes: int
    configurations: int
    """Of the whole matrix, as is `bytes_per_pass`."""
    skipped: int
    bytes_per_pass: int


def estimate(
    plan: Plan, site: Site, settings: Settings, durations: Durations | None = None
) -> Estimate:
    durations = durations or launch_durations(site)
    points = [point for point in plan.points if not point.skipped]
    whole, runnable = list(plan.configurations()), list(plan.configurations(runnable_only=True))
    least = min(settings.rounds, FEWEST_ROUNDS) if settings.until_decided else settings.rounds
    fewest, most = (
        _cost(points, rounds, site, settings.budget_s, durations)
        for rounds in (least, settings.rounds)
    )
    return Estimate(
        **asdict(most),
        least=fewest,
        wall_basis=durations.basis,
        jobs=len({point.nodes for point in points}),
        peak_bytes=peak_bytes(runnable * settings.rounds, keep=settings.keep),
        configurations=len(whole),
        skipped=len(whole) - len(runnable),
        bytes_per_pass=sum(each.bytes_per_pass or 0 for each in whole),
    )


def _cost(
    points: list[Point], rounds: int, site: Site, budget_s: float | None, durations: Durations
) -> Cost:
    launches = [(point, each) for point in points for each in point.configurations]

    def written(configuration: Configuration) -> int:
        return (configuration.bytes_per_pass or 0) * configuration.repetitions * rounds

    # Each byte is written and read; the peak makes this the least that these rounds can take.
    node_bytes = sum(2 * written(each) * (each.nodes or 1) for _, each in launches)
    peak = site.usable_peak_mib_s
    node_s = node_bytes / MIB / peak if peak else 0
    if budget_s:
        node_s = min(node_s, budget_s * max((point.nodes for point in points), default=0))
    wall_s = rounds * sum(durations.seconds(*each) for each in launches)
    return Cost(
        bytes_total=sum(written(each) for _, each in launches),
        launches=len(launches) * rounds,
        node_hours=node_s / 3600 if peak else None,
        rounds=rounds,
        wall_s=round(min(wall_s, budget_s or wall_s), 1),
    )


def peak_bytes(launches: list[Configuration], *, keep: bool) -> int:
    """The scratch space that these launches need. Repetitions overwrite one another."""
    sizes = [configuration.bytes_per_pass or 0 for configuration in launches]
    return sum(sizes) if keep else max(sizes, default=0)


def size_warnings(plan: Plan) -> list[str]:
    unsized = [each for each in plan.configurations() if each.bytes_per_pass is None]
    limits = [each.stonewall for each in unsized if each.stonewall]
    reasons = {"whose recipe does not state how much they write": len(unsized) - len(limits)}
    reasons |= {_until_a_limit(limits): len(limits)} if limits else {}
    return [f"the sizes leave out {n} configuration(s) {why}" for why, n in reasons.items() if n]


def _until_a_limit(limits: list[Stonewall]) -> str:
    size = max(each.most_steps * each.step_bytes for each in limits)
    files = max(each.most_steps * each.step_files for each in limits)
    most = " and ".join([format_size(size)] * bool(size) + [f"{files:,} inodes"] * bool(files))
    return (
        f"that write until a time limit. A launch of theirs takes at most {most}, and the run is "
        "refused if a pilot shows that one would not fit"
    )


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
