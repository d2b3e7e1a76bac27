"""Decides which imported runs are repeats: those that were asked the same, and no others."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from iorig.model.measurement import EXPORTED_FACTS
from iorig.programs.ior.parsing.directives import DEFAULTS, HINT, is_of_one_api
from iorig.programs.ior.parsing.options import USUAL_OPTIONS
from iorig.programs.ior.parsing.records import Run
from iorig.tools.importing.exports import ExportedPhase

SOURCE_COLUMN = "source"
_UNKNOWN_ARM = "unknown"
NOT_GIVEN = "default"
# They say nothing of what differs, so they name a point only if nothing else can.
_LAST_RESORT = ("script", "test")
_OF_THE_FILE = re.compile(r"lustre|beegfs|strip|chunk|oclass|setAlignment|dataPacketType")


class Placed(Protocol):
    point: dict[str, str]

    @property
    def arm(self) -> str: ...

    @property
    def accesses(self) -> set[str]: ...

    @property
    def key(self) -> tuple[tuple[str, str], ...]: ...


@dataclass
class Entry:
    """One run, on its way to a place."""

    run: Run
    arm: str
    point: dict[str, str]
    options: dict[str, str]
    labels: dict[str, str]
    """JUBE's parameters, and a table's other columns."""
    facts: dict[str, str]
    """What an export of ours states besides its point and its parameters."""

    @classmethod
    def of(cls, run: Run, parameters: dict[str, str]) -> "Entry":
        labels = parameters | run.labels
        arm = labels.pop("arm", "") or run.api.upper() or _UNKNOWN_ARM
        if not (run.phases and isinstance(first := run.phases[0], ExportedPhase)):
            return cls(run, arm, _shape(run), dict(run.options), labels, {})
        # An export has its points, at which the arms may differ in any setting.
        pairs = (each.partition("=") for each in labels.pop("point", "").split(";") if each)
        point = {name: value for name, _, value in pairs}
        facts = {name: labels.pop(name, "") for name in ("recipe", *EXPORTED_FACTS)} | _shape(run)
        # IOR's rows have all its metrics, while other rows may share none.
        facts["metric"] = "" if first.is_iors else first.texts["metric"]
        labels.pop(SOURCE_COLUMN, None)
        return cls(run, arm, point, {}, labels, facts)

    @property
    def accesses(self) -> set[str]:
        phases = self.run.phases or [summary.mean for summary in self.run.summaries]
        return {phase.access for phase in phases}

    @property
    def key(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(self.point.items()))


def names_in(groups: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for group in groups for name in group))


def pass_on_layouts(entries: list[Entry]) -> None:
    """A run that only reads finds the file as an earlier run of the same output made it."""
    made: dict[str, dict[str, str]] = {}
    for entry in entries:
        if "write" in entry.accesses and entry.run.test_file:
            layout = filter(_OF_THE_FILE.search, entry.options)
            made[entry.run.test_file] = {name: entry.options[name] for name in layout}
        else:
            entry.options |= made.get(entry.run.test_file, {}) | entry.options


def option_columns(entries: list[Entry]) -> list[str]:
    """MPI-IO lists dozens of hints, so only those that differ are columns."""

    def differs(name: str) -> bool:
        listing = (each for each in entries if any(key.startswith(HINT) for key in each.options))
        return len({entry.options.get(name) for entry in listing}) > 1

    names = names_in(entry.options for entry in entries)
    named = names_in(entry.point for entry in entries)
    return [name for name in names if not name.startswith(HINT) or name in named or differs(name)]


def tell_apart(entries: list[Entry]) -> None:
    """Adds to the points each setting that differs between runs that would be repeats."""
    options = names_in(entry.options for entry in entries)
    for name in options:
        _state_default(entries, name)
    for name in sorted(set(options) - set(_LAST_RESORT), key=options.index):
        # Arms are compared under equal options only, save those that one API alone has.
        split(entries, name, "options", across_arms=not is_of_one_api(name))
    # A label may be what names the arm.
    for kind in ("labels", "facts"):
        for name in names_in(getattr(entry, kind) for entry in entries):
            split(entries, name, kind, across_arms=False)
    for name in _LAST_RESORT:
        split(entries, name, "options", across_arms=False)


def _state_default(entries: list[Entry], name: str) -> None:
    """Where the command line shows that an option was not given."""
    if name in USUAL_OPTIONS or name == "script" or name.startswith(HINT):
        return
    arms = {entry.arm for entry in entries if name in entry.options}
    for entry in entries:
        is_known = name == "test" or (entry.run.command and "script" not in entry.options)
        if is_known and (entry.arm in arms or not is_of_one_api(name)):
            entry.options.setdefault(name, DEFAULTS.get(name, NOT_GIVEN))


def split(entries: Sequence[Placed], name: str, kind: str, *, across_arms: bool) -> None:
    """A run that does not state the setting counts as having its default."""
    values = [getattr(entry, kind).get(name, "") for entry in entries]
    seen: dict[object, set[str]] = defaultdict(set)
    for entry, value in zip(entries, values, strict=True):
        for access in entry.accesses:
            seen[entry.key, access, across_arms or entry.arm].add(value or DEFAULTS.get(name, ""))
    if any(len(each) > 1 for each in seen.values()):
        for entry, value in zip(entries, values, strict=True):
            if value:
                entry.point[name] = value


def task_shape(nodes: int | None, tasks: int | None) -> dict[str, str]:
    if nodes and tasks and tasks % nodes == 0:
        return _stated(nodes=nodes, taskspernode=tasks // nodes)
    return _stated(nodes=nodes, tasks=tasks)


def _shape(run: Run) -> dict[str, str]:
    """The values that always identify a point, under the recipes' names for them."""
    return task_shape(run.nodes, run.tasks) | _stated(
        transferSize=run.transfer_bytes, blockSize=run.block_bytes, segmentCount=run.segments
    )


def _stated(**values: int | None) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}
