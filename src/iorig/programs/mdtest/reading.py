"""mdtest's metrics, and the readings in its output."""

from collections.abc import Iterator

from msgspec.structs import replace

from iorig.model.metric import WALL_TIME, Metric
from iorig.model.program import LaunchOutput, Reading
from iorig.model.stonewall import LIMIT_NOT_REACHED, Progress
from iorig.programs.ior.caching import IN_MEMORY
from iorig.programs.ior.flags import CACHED, DATA_ERRORS, SUMMARY, UNSYNCED
from iorig.programs.mdtest.parsing import Phase, Run, parse_output

RATE_AT_LIMIT = Metric("limit_ops_per_s", "ops/s", "higher", "rate at the time limit")
RATE = Metric("ops_per_s", "ops/s", "higher", "operation rate", at_limit=RATE_AT_LIMIT)
METRICS = (RATE, RATE_AT_LIMIT, WALL_TIME)
FLAGS = (
    replace(
        CACHED,
        meaning="Files were examined or read on a node whose cache may still have held them.",
        advice="mdtest's -N moves the stat to another node from two nodes on, and the read from "
        "three.",
    ),
    replace(
        UNSYNCED,
        meaning="Nothing shows that new or removed files reached the storage in the time measured.",
        advice="For mdtest, use --set fsync=1 (its -Y).",
    ),
    replace(
        SUMMARY,
        meaning="The row is the mean of several iterations of mdtest.",
        advice="Run mdtest several times with -i 1, to get a row for each.",
    ),
    replace(DATA_ERRORS, advice="Check the storage."),
    LIMIT_NOT_REACHED,
)

# How many times -N has moved the ranks on since they made the files.
_SHIFTS = {"stat": 1, "read": 2}


def read(launch: LaunchOutput) -> Iterator[Reading]:
    for run in parse_output(launch.stdout):
        yield from readings_of(run, launch)


def readings_of(run: Run, launch: LaunchOutput) -> Iterator[Reading]:
    """The tree is left out: it is one directory for each task, whatever the rate says."""
    limit = run.number("W")
    facts = {"engine": run.engine, "time_limit_in_seconds": str(limit or "")}
    for operation, phase in run.phases.items():
        if operation.startswith("tree-"):
            continue
        values = {
            RATE.name: phase.rate,
            RATE_AT_LIMIT.name: phase.rate_at_limit,
            "total_s": phase.seconds,
        }
        yield Reading(
            operation=operation,
            values={name: value for name, value in values.items() if value},
            seconds=phase.seconds,
            time_limited=bool(limit) or "x" in run.options,
            api=run.options.get("a", "POSIX"),
            nodes=run.nodes,
            tasks=run.tasks,
            tasks_asked=run.tasks if "l" in run.options else None,
            facts=facts,
            flags=tuple(_flags(run, operation, phase, launch)),
        )


def progress_of(stdout: str) -> Progress | None:
    runs = parse_output(stdout)
    run = runs[0] if runs else Run()
    create = run.phases.get("create")
    if not (create and run.items and run.tasks):
        return None
    counts, writing_s = run.wear_outs[0] if run.wear_outs else None, run.items / create.rate
    phases = (item for each in runs for item in each.phases.items())
    return Progress(
        steps=run.items / run.tasks,
        imbalance=counts.most / max(counts.fewest, 1) if counts else 1,
        seconds_to_limit=min(run.number("W") or writing_s, writing_s),
        writing_s=writing_s,
        later_s=sum(phase.seconds or 0 for name, phase in phases if name != "create"),
    )


def _flags(run: Run, operation: str, phase: Phase, launch: LaunchOutput) -> Iterator[str]:
    verb = operation.removeprefix("dir-")
    if verb in _SHIFTS and _may_be_cached(run, verb, launch):
        yield CACHED.code
    each_file_synced = operation == "create" and "y" in run.options and run.number("w")
    if verb not in _SHIFTS and "Y" not in run.options and not each_file_synced:
        yield UNSYNCED.code
    if run.iterations > 1:
        yield SUMMARY.code
    if launch.configuration.stonewall and operation == "create" and not phase.rate_at_limit:
        yield LIMIT_NOT_REACHED.code
    if run.data_errors:
        yield DATA_ERRORS.code


def _may_be_cached(run: Run, operation: str, launch: LaunchOutput) -> bool:
    allocation = launch.allocation
    # Containers on one host share its caches, except that each Lustre mount has its own.
    one_cache = allocation and allocation.shared_host and allocation.filesystem != "lustre"
    if launch.filesystem in IN_MEMORY or one_cache:
        return True
    return not is_on_another_node(run, operation)


def is_on_another_node(run: Run, operation: str) -> bool:
    """Whether every task examines or reads what another node made."""
    tasks, nodes = run.tasks, run.nodes or 1
    if operation not in _SHIFTS or not tasks or nodes == 1:
        return False
    per_node = -(-tasks // nodes)
    ranks = _SHIFTS[operation] * run.number("N")
    if run.node_map.startswith("10") and per_node > 1:
        return ranks % tasks % nodes != 0
    # The releases that print a node map count -N in nodes, and earlier ones in ranks.
    ranks *= run.node_map.count("1") or 1
    return per_node <= ranks % tasks <= tasks - per_node
