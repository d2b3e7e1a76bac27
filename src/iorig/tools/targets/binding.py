"""Finds the point, arm and metric that each target names, before anything runs."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from iorig.model.errors import InputError, unknown_name
from iorig.model.manifest import Manifest
from iorig.model.metric import Metric
from iorig.model.plan import CONTROL_ARM, Configuration, Plan, Point
from iorig.model.program import Programs, program_of
from iorig.model.target import RateUnit, Target
from iorig.report.wording import count, listed
from iorig.tools.targets.rates import rate_unit
from iorig.tools.targets.sheet import on_line

_OTHER_WORDS = {"creation": "create"} | dict.fromkeys(("removal", "delete", "unlink"), "remove")

Place = tuple[Point, Configuration]


def with_targets(
    manifest: Manifest, plan: Plan, programs: Programs, targets: Sequence[Target] = ()
) -> Manifest:
    """`targets` take the place of those that the manifest has."""
    if targets and manifest.imported_from:
        raise InputError(
            "imported results have no rounds, and so no interval to set against a target. "
            "Measure with `iorig run acceptance --targets FILE`."
        )
    if targets and manifest.settings.tuning:
        raise InputError("a tuning takes no targets. Judge its best settings with `iorig run`.")
    try:
        bound = [_bound(each, plan, programs) for each in targets or manifest.settings.targets]
    except InputError as error:
        raise InputError(f"in the targets, {error}") from error
    return replace(manifest, settings=replace(manifest.settings, targets=bound))


def _bound(target: Target, plan: Plan, programs: Programs) -> Target:
    with on_line(target.line):
        places: dict[str, list[Place]] = {}
        for point in plan.points:
            for each in point.configurations:
                if each.arm != CONTROL_ARM or point.baseline == CONTROL_ARM:
                    places.setdefault(each.arm, []).append((point, each))
        if not (workload := _meant(target.workload, places)):
            raise unknown_name("workload", target.workload, places)
        point, configuration = _place(places[workload], target.nodes)
        program = program_of(configuration, programs)
        operations = program.operations(configuration)
        if not (operation := _meant(target.operation, operations)):
            raise InputError(
                f"{workload} has no operation {target.operation!r}. "
                f"Choose from: {', '.join(operations)}."
            )
        metric, unit = _metric(target, configuration, program.metrics(configuration))
    return replace(
        target,
        workload=workload,
        operation=operation,
        point=point.label,
        arm=configuration.arm,
        metric=metric.name,
        factor=unit.size / target.unit.size,
    )


def _meant(name: str, known: Iterable[str]) -> str:
    """Empty if it is none of them."""

    def plain(text: str) -> str:
        letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold()).removesuffix(
            "s"
        )
        return _OTHER_WORDS.get(letters, letters)

    names = list(known)
    alike = [name] if name in names else [each for each in names if plain(each) == plain(name)]
    return alike[0] if len(alike) == 1 else ""


def _place(places: list[Place], nodes: int | None) -> Place:
    arm, sizes = places[0][1].arm, sorted({point.nodes for point, _ in places})
    nodes = nodes or sizes[-1]
    if nodes not in sizes:
        with_it = ",".join(map(str, sorted([*sizes, nodes])))
        raise InputError(
            f"{arm} does not run on {count(nodes, 'node')}, but on {listed(map(str, sizes))}. "
            f"Correct the target, or run with --set nodes={with_it}."
        )
    tasks = max(point.tasks for point, _ in places if point.nodes == nodes)
    found = [each for each in places if (each[0].nodes, each[0].tasks) == (nodes, tasks)]
    point = found[0][0]
    if len(found) > 1:
        varying = [k for k in point.values if len({each.values[k] for each, _ in found}) > 1]
        raise InputError(
            f"{arm} has {len(found)} points on {count(nodes, 'node')}, and a target judges one. "
            f"Give {listed(varying)} a single value with --set."
        )
    if point.skipped:
        raise InputError(
            f"{arm} with {count(tasks, 'task')} on {count(nodes, 'node')} is skipped, because the "
            f"site's {point.skipped}. Choose another with --set nodes, or in the column `nodes`."
        )
    return found[0]


def _metric(
    target: Target, configuration: Configuration, metrics: Sequence[Metric]
) -> tuple[Metric, RateUnit]:
    judged = next((each for each in metrics if each.name == configuration.metric), metrics[0])
    # A rate at the time limit leaves out the wear-out and the sync.
    at_limit = {each.at_limit for each in metrics}
    rates = [
        (each, unit)
        for each in (judged.shown, *metrics)
        if each.better == "higher" and each not in at_limit and (unit := rate_unit(each.unit))
    ]
    if not rates:
        raise InputError(f"{configuration.arm} measures no rate for which higher is better.")
    usual = rates[0][1]
    # Where bandwidth is the usual figure, `40/s` has more likely lost its GB than means transfers.
    if usual.of == target.unit.of or usual.of == "operations" or "IOPS" in target.unit.name:
        for metric, unit in rates:
            if unit.of == target.unit.of:
                return metric, unit
    examples = "GB/s or GiB/s" if usual.of == "bytes" else "ops/s or kIOPS"
    raise InputError(
        f"{configuration.arm} is measured in {usual.of} per second, and the target is "
        f"{target.at_least:g} {target.unit.name}. Give it in a unit such as {examples}."
    )
