"""The paragraph of method, for a paper. It says only what the run recorded."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import product

from iorig.analysis.changes import Comparison
from iorig.analysis.findings import Findings
from iorig.model.manifest import STAND_IN, Stack
from iorig.model.measurement import EXPORTED_FACTS, Results, operations
from iorig.model.plan import CONTROL_ARM, Configuration, point_label
from iorig.report.points import naming_parameters, point_order, value_name
from iorig.report.statistics import comparison_statistics, run_statistics
from iorig.report.wording import count, listed, short_arm_name
from iorig.system.units import format_duration, format_size

_MOST_VALUES_NAMED = 8
PARAMETER_TITLES = {
    "nodes": "nodes",
    "tasks": "tasks",
    "taskspernode": "tasks per node",
    "transferSize": "transfer size",
}
_DIGITS_OF_A_DIGEST = 12
_CACHE_STATES = {
    "unsynced": "were not shown to reach the storage",
    "cached": "probably came from a cache",
}


def run_method(findings: Findings) -> str:
    return " ".join([*_measuring(findings), run_statistics(findings), *cache_sentences(findings)])


def comparison_method(first: Findings, second: Findings, comparison: Comparison) -> str:
    """What holds for both runs is said once."""
    one, other = ([*_measuring(each), *cache_sentences(each)] for each in (first, second))
    groups = {
        "Both runs:": [each for each in one if each in other],
        "The first run:": [each for each in one if each not in other],
        "The second run:": [each for each in other if each not in one],
    }
    parts = [" ".join([whose, *sentences]) for whose, sentences in groups.items() if sentences]
    return " ".join([*parts, comparison_statistics(comparison)])


def setting_sentences(findings: Findings) -> Iterator[str]:
    """What ran, and on what."""
    results, manifest = findings.results, findings.results.manifest
    if manifest.imported_from:
        programs = _some(f"{name} {version}" for name, version in manifest.versions.items())
        yield (
            f"The results were imported from {count(len(manifest.imported_from), 'source')} by "
            f"iorig {manifest.iorig_version}{f', and are those of {programs}' if programs else ''}."
        )
        yield "Their machine and the rest of their stack were not recorded."
    else:
        yield (
            f"The recipe {manifest.recipe} was run at its {manifest.settings.scale} scale by "
            f"iorig {manifest.iorig_version}, starting on {manifest.created[:10]}."
        )
        if manifest.stack:
            yield from _stack(manifest.stack, results)
            yield from _machine(manifest.stack, results)


def _measuring(findings: Findings) -> Iterator[str]:
    yield from setting_sentences(findings)
    yield from _matrix(findings)
    yield from workload_sentences(findings)
    if findings.paired:
        yield from _rounds(findings)
    if findings.metrics:
        labels = (
            each.label + f" (shown as {each.shown.label})" * each.shown_as_rate
            for each in findings.metrics
        )
        yield f"Launches are judged by {_some(labels)}."


def _stack(stack: Stack, results: Results) -> Iterator[str]:
    programs = [each.name for each in stack.executables]
    if engine := stack.engine:
        upstream = f"IOR {stack.versions.get('ior') or engine.release}"
        programs.insert(
            0, upstream if engine.kind == "ior" else "iorig's built-in engine (not IOR)"
        )
    apis = {each.api.lower() for each in results.plan.configurations()}
    versions = {name: text for name, text in stack.versions.items() if name in apis}
    # An engine reports a backend's runtime even where no arm uses that backend.
    runtimes = sorted({f"{api}_runtime" for api in apis} & EXPORTED_FACTS.keys())
    for fact in [*runtimes, "mpi_io"]:
        if seen := _some(each.facts.get(fact, "") for each in results.measurements):
            versions.pop(EXPORTED_FACTS[fact].lower(), None)
            versions[EXPORTED_FACTS[fact]] = seen
    libraries = [
        f"a stand-in for {name}" if version == STAND_IN else f"{name} {version}"
        for name, version in versions.items()
    ]
    starts_ranks = stack.engine or any(
        each.launcher and each.launcher in each.command for each in results.plan.configurations()
    )
    mpi = stack.versions.get("mpi", "") if starts_ranks else ""
    if software := _some([*programs, mpi, *libraries]):
        yield f"The stack was {software}."
    if lock := stack.spack_lock_sha256:
        yield f"Spack built it from the lock whose SHA-256 begins {lock[:_DIGITS_OF_A_DIGEST]}."
    if image := stack.image:
        arms = _some(each.arm for each in results.plan.configurations() if each.uses_image)
        yield (
            f"The ranks of {arms} ran in the Apptainer image whose SHA-256 begins "
            f"{image.sha256[:_DIGITS_OF_A_DIGEST]}."
        )


def _machine(stack: Stack, results: Results) -> Iterator[str]:
    if allocations := results.allocations:
        kinds = _some(
            f"{count(each.cpus_per_node, 'CPU')}{f' ({each.cpu_model})' if each.cpu_model else ''} "
            f"with {format_size(each.memory_bytes)} of memory"
            for each in allocations
        )
        sizes = {len(each.nodes) for each in allocations}
        kernel = f", under {stack.versions['kernel']}" if stack.versions.get("kernel") else ""
        if any(each.shared_host for each in allocations):
            nodes = f"{_span(sizes, 'node')}, as containers that shared"
        else:
            nodes = f"{_span(sizes, 'node')}{', each' * (max(sizes) > 1)} of"
        yield f"It ran at the site {results.manifest.site.name} on {nodes} {kinds}{kernel}."
    limit = (
        stack.ost_bytes_per_s and f", each OST limited to {format_size(stack.ost_bytes_per_s)}/s"
    )
    filesystems = _some(each.filesystem for each in results.allocations) or stack.filesystem
    if stack.filesystem == "lustre" and (lfs := stack.versions.get("lustre")):
        filesystems += f" (lfs {lfs})"
    caveats = ", emulated" * any(each.emulated for each in results.allocations)
    yield f"The file system was {filesystems}{caveats}{limit or ''}."
    if stack.link_bytes_per_s:
        rate = format_size(stack.link_bytes_per_s)
        yield f"Each node's link to the others was limited to {rate}/s in each direction."


def _matrix(findings: Findings) -> Iterator[str]:
    points = [each for each in findings.results.plan.points if not each.skipped]
    if not points:
        return
    swept = []
    for name in naming_parameters(findings.points):
        if len(points) == 1 and name in PARAMETER_TITLES:
            continue
        ordered = sorted(findings.points, key=lambda point: point_order(point, [name]))
        values = _some(value_name(name, point.get(name, "")) for point in ordered)
        swept.append(f"{PARAMETER_TITLES.get(name, name)} {values}")
    arms = [each.arm for point in points for each in point.configurations]
    baselines = dict.fromkeys(point.baseline for point in points)
    others = [arm for arm in arms if arm not in baselines and arm != CONTROL_ARM]

    def named(names: Iterable[str]) -> str:
        return _some(short_arm_name(each, findings.caveats) for each in names)

    where = f"at {count(len(points), 'point')}" + f" ({'; '.join(swept)})" * bool(swept)
    if others:
        yield f"It set {named(others)} against the baseline {named(baselines)} {where}."
    else:
        yield f"It measured {named(baselines)} {where}."
    if CONTROL_ARM in arms and findings.paired:
        yield "The baseline was run a second time, as a control."


def workload_sentences(findings: Findings) -> Iterator[str]:
    """What all launches have in common, which the names of the points leave out."""
    every = list(map(_workload, findings.results.plan.configurations(runnable_only=True)))
    first = every[0] if every else []
    if shared := [part for part in first if all(part in each for each in every)]:
        yield f"Every launch had {listed(shared)}."


def _workload(each: Configuration) -> list[str]:
    volume = not each.stonewall and each.block_bytes and each.block_bytes * (each.segments or 0)
    parts = [
        each.nodes and count(each.nodes, "node"),
        each.tasks and count(each.tasks, "task"),
        each.transfer_bytes and f"transfers of {format_size(each.transfer_bytes)}",
        volume and f"{format_size(volume)} for each task",
        each.stonewall and f"a time limit of {each.stonewall.seconds:,} s",
    ]
    return [part for part in parts if isinstance(part, str)]


def _rounds(findings: Findings) -> Iterator[str]:
    results = findings.results
    rounds: dict[str, set[int]] = defaultdict(set)
    for each in results.measurements:
        if "unpaired" not in each.flags:
            rounds[point_label(each.point)].add(each.round)
    if not rounds:
        yield "No round has finished."
        return
    repetitions = {each.repetitions for each in results.plan.configurations(runnable_only=True)}
    settings, counts = results.manifest.settings, set(map(len, rounds.values()))
    if len(rounds) < len(findings.points):
        counts.add(0)
    yield f"Each point had {_span(counts, 'round')}."
    if settings.until_decided:
        yield (
            "A point stopped once it was decided, or was unlikely to be within the "
            f"{count(settings.rounds, 'round')} allowed."
        )
    if settings.budget_s:
        yield f"The run had a budget of {format_duration(settings.budget_s)}."
    yield (
        f"A round launches the arms in a shuffled order (seed {settings.seed}), and a launch holds "
        f"{_span(repetitions, 'repetition')}."
    )
    if failed := results.status.failed:
        yield f"{count(failed, 'launch')} failed."


def cache_sentences(findings: Findings) -> Iterator[str]:
    """What the recipe asked for, and then what was seen."""
    results = findings.results
    configurations = list(results.plan.configurations(runnable_only=True))
    controls = {
        "writes were synced within their time": ("fsync", "1"),
        "files were dropped from the nodes' page caches before they were read": (
            "coldRead",
            "evict",
        ),
        "I/O was direct": ("directIO", "1"),
    }
    asked = [
        text + extent
        for text, (name, value) in controls.items()
        if (extent := _extent(configurations, name, value)) is not None
    ]
    if asked:
        yield f"To control caching, {listed(asked)}."
    elif findings.paired:
        yield "The recipe sets no control of caching."
    accesses = operations(each.operation for each in results.measurements)
    for access, (code, state) in product(accesses, _CACHE_STATES.items()):
        own = [each for each in results.measurements if each.operation == access]
        if flagged := sum(code in each.flags for each in own):
            share = "The" if flagged == len(own) else f"{flagged:,} of the {len(own):,}"
            yield f"{share} {access}s {state}."


def _extent(configurations: list[Configuration], name: str, value: str) -> str | None:
    having = sum(each.parameters.get(name, "").strip() == value for each in configurations)
    if not having:
        return None
    part = f" (in {having:,} of {count(len(configurations), 'configuration')})"
    return part * (having < len(configurations))


def _span(numbers: Collection[int], noun: str) -> str:
    return f"{min(numbers):,} to " * (len(numbers) > 1) + count(max(numbers), noun)


def _some(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, values)))
    if (more := len(distinct) - _MOST_VALUES_NAMED) > 1:
        distinct[_MOST_VALUES_NAMED:] = [f"{more:,} more"]
    return listed(distinct) if distinct else ""
