"""IO500's phases as imported launches, with our flags."""

import re
from collections.abc import Iterator

from iorig.model.plan import Configuration
from iorig.model.program import Reading
from iorig.programs.ior import reading as ior
from iorig.programs.ior.caching import LARGE_NODE_MEMORY, READ_TO_WRITE_RATIO
from iorig.programs.ior.flags import CACHED, DATA_ERRORS, UNSYNCED
from iorig.programs.mdtest import reading as mdtest
from iorig.results.flags import MARKED_INVALID
from iorig.studies.io500 import ANSWER, Outcome
from iorig.system.units import GIB, parse_size
from iorig.tools.importing.io500.gathering import Gathered, has_rate, workload_and_operation
from iorig.tools.importing.io500.parsing import Phase
from iorig.tools.importing.io500.score import CONCURRENT, STANDARD_PHASES, checks, is_bandwidth
from iorig.tools.importing.launches import Launch, told_apart

_ARM = "IO500"
_SYNCING = {"write": "-e", "create": "-Y", "remove": "-Y"}


def outcome_of(gathered: Gathered) -> Outcome:
    result = gathered.result
    ran = {name for name, each in result.phases.items() if each.rate.value}
    return Outcome(
        source=gathered.name,
        version=result.version,
        scores=list(checks(result)),
        absent=[name for name in STANDARD_PHASES if name not in ran],
        unfinished=result.unfinished,
    )


def warnings_of(gathered: Gathered) -> Iterator[str]:
    for line in gathered.result.skipped:
        yield f"{gathered.name}: {line!r} cannot be read. It was left out."
    if CONCURRENT in gathered.result.phases:
        yield f"{gathered.name}: the phase {CONCURRENT} gives a score and no rate. It was left out."
    for name, log in gathered.logs.items():
        if not has_rate(phase := gathered.result.phases[name], log):
            yield (
                f"{log.source.name} gives {name} a rate of {log.rate:.6g}, and {gathered.name} "
                f"one of {phase.rate.value:.6g}, which was taken."
            )
    yield from (f"{gathered.name}: {each}" for each in outcome_of(gathered).problems())


def launches_of(results: list[Gathered]) -> list[Launch]:
    """A point is a workload, so that two results match phase by phase whatever their size."""
    return told_apart(
        [
            _launch(gathered, phase, notes)
            for gathered in results
            for notes in [outcome_of(gathered).notes()]
            for phase in gathered.result.phases.values()
            if phase.rate.value and phase.name != CONCURRENT
        ]
    )


def _launch(gathered: Gathered, phase: Phase, notes: dict[str, str]) -> Launch:
    reading, labels = _reading(gathered, phase), gathered.sources[0].parameters
    seen = {"nodes": reading.nodes, "tasks": reading.tasks}
    moves_data = is_bandwidth(phase.name)
    return Launch(
        source=gathered.name,
        configuration=Configuration(
            arm=_ARM,
            command="",
            program="ior" if moves_data else "mdtest",
            api=reading.api,
            nodes=reading.nodes,
            tasks=reading.tasks,
            parameters={"answer": ANSWER},
        ),
        point={"workload": workload_and_operation(phase.name)[0]},
        options={name: str(value) for name, value in seen.items() if value}
        | ({"api": reading.api} if reading.api else {})
        | {"phase": phase.name, **labels},
        readings=[reading],
        metrics=(ior.BANDWIDTH, *ior.METRICS) if moves_data else mdtest.METRICS,
        notes=notes | {"started": phase.started},
    )


def _reading(gathered: Gathered, phase: Phase) -> Reading:
    """The figures are IO500's. A log adds what those lack, such as the nodes."""
    result, log = gathered.result, gathered.logs.get(phase.name)
    operation = workload_and_operation(phase.name)[1]
    logged = log.reading if log else Reading(operation=operation, values={})
    # Every phase runs on the same tasks.
    others = [each.reading for each in gathered.logs.values()]
    nodes = next((each.nodes for each in others if each.nodes), None)
    tasks = result.tasks or next((each.tasks for each in others if each.tasks), None)
    command = phase.command or (log.command if log else "")
    metric, unit = (ior.BANDWIDTH, 1024) if is_bandwidth(phase.name) else (mdtest.RATE, 1000)
    assert metric.at_limit
    values = {
        metric.name: round(phase.rate.value * unit, 9),
        metric.at_limit.name: round((phase.rate_at_limit or 0) * unit, 9),
        "total_s": phase.seconds,
    }
    return Reading(
        operation=operation,
        values=logged.values | {name: value for name, value in values.items() if value},
        seconds=phase.seconds,
        time_limited=True,
        api=logged.api or _option(command, "-a"),
        nodes=nodes,
        tasks=tasks,
        transfer_bytes=parse_size(_option(command, "-t" if is_bandwidth(phase.name) else "-w")),
        block_bytes=logged.block_bytes,
        facts={"engine": "io500"},
        flags=(*logged.flags, *_flags(gathered, phase, command, nodes)),
    )


def _option(command: str, flag: str) -> str:
    found = re.search(rf"\s'?{flag}'?[\s=]+'?(\w+)", command)
    return found[1] if found else ""


def _flags(gathered: Gathered, phase: Phase, command: str, nodes: int | None) -> Iterator[str]:
    workload, operation = workload_and_operation(phase.name)
    if phase.invalid:
        yield MARKED_INVALID.code
    if phase.data_errors:
        yield DATA_ERRORS.code
    if phase.name not in gathered.logs and phase.name in STANDARD_PHASES and operation in _SYNCING:
        # Without a command, go by IO500's own: it syncs what it writes, and no removal.
        synced = _SYNCING[operation] in command.split() if command else operation != "remove"
        if not synced:
            yield UNSYNCED.code
    # ior-rnd4K-easy reads the files of ior-easy.
    write = gathered.result.phases.get(workload.replace("-rnd4K-", "-") + "-write")
    if operation == "read" and is_bandwidth(phase.name) and write and write.rate.value:
        # IO500 reads on other nodes, but the servers have caches too.
        read_bytes = phase.rate.value * GIB * (phase.seconds or 0)
        fits = not nodes or read_bytes <= nodes * LARGE_NODE_MEMORY
        if fits and phase.rate.value > READ_TO_WRITE_RATIO * write.rate.value:
            yield CACHED.code
