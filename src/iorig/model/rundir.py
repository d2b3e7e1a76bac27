"""The run directory: where each record lives, and which attempt at a round counts."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from iorig.model.errors import InputError
from iorig.model.files import read_record, write_record
from iorig.model.launch import OUTCOME_FILE, Launch, read_launch
from iorig.model.manifest import FORMAT_VERSION, Manifest
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import Plan, Point

_LAUNCH_FOLDER = re.compile(r"round-(\d+)\.(\d+)-arm-\d+")


class _Versioned(Struct):
    format_version: int


@dataclass(frozen=True)
class Attempt:
    """One try at a round: a launch for each of its arms, begun or not."""

    number: int
    launches: list[Launch]

    @property
    def complete(self) -> bool:
        return all(launch.outcome for launch in self.launches)


@dataclass(frozen=True)
class Round:
    """Every arm of a point, once. Rounds and attempts count from 1, points from 0."""

    point_index: int
    point: Point
    number: int
    attempts: list[Attempt]
    arms: tuple[int, ...] = ()
    """Set by a source of rounds that wants only these launched, by their place in the point."""
    stage: str = ""
    """Set by a source of rounds that has stages. Each launch's outcome records it."""
    limit_s: float | None = None
    """Set by a source of rounds whose budget allows a launch no more, unless it is a baseline's."""

    @cached_property
    def current(self) -> Attempt | None:
        """The last attempt that was not interrupted. Only its launches are paired."""
        return next((attempt for attempt in reversed(self.attempts) if attempt.complete), None)

    @property
    def states(self) -> list[str]:
        """`done`, `failed`, `skipped` or `pending`, for each arm."""
        if current := self.current:
            return [launch.outcome.state for launch in current.launches if launch.outcome]
        arms = len(self.arms or self.point.configurations)
        return ["skipped" if self.point.skipped else "pending"] * arms

    @cached_property
    def finished(self) -> bool:
        return set(self.states) == {"done"}


class Status(Struct, frozen=True):
    """Launches by state."""

    planned: int
    done: int = 0
    failed: int = 0
    skipped: int = 0
    pending: int = 0

    @classmethod
    def of(cls, rounds: "list[Round]") -> "Status":
        states = Counter(state for each in rounds for state in each.states)
        return cls(planned=states.total(), **states)


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.manifest_file = self.path / "manifest.json"
        self.plan_file = self.path / "plan.json"
        self.inputs = self.path / "inputs"
        self.allocations_folder = self.path / "allocations"
        self.report_file = self.path / "report.html"

    def exists(self) -> bool:
        return self.manifest_file.is_file()

    def manifest(self) -> Manifest:
        if not self.exists():
            raise InputError(
                f"{self.path} is not a run directory: it has no manifest.json. "
                "Name the directory that `iorig run` or `iorig import` was given as --out."
            )
        version = read_record(self.manifest_file, _Versioned).format_version
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this iorig reads up to "
                f"{FORMAT_VERSION}. Upgrade iorig."
            )
        return read_record(self.manifest_file, Manifest)

    def plan(self) -> Plan:
        return read_record(self.plan_file, Plan)

    def save(self, manifest: Manifest, plan: Plan | None = None) -> None:
        """The manifest goes last, as it is what makes this a run directory."""
        if plan is not None:
            write_record(self.plan_file, plan, durable=True)
        write_record(self.manifest_file, manifest, durable=True)

    def allocations(self) -> dict[str, Allocation]:
        """Those whose record can be read."""
        records = []
        for file in self.allocations_folder.glob("*.json"):
            with suppress(InputError):
                records.append(read_record(file, Allocation))
        return {record.id: record for record in sorted(records, key=lambda each: each.started)}

    def save_allocation(self, allocation: Allocation) -> None:
        self.allocations_folder.mkdir(exist_ok=True)
        write_record(self.allocations_folder / f"{allocation.id}.json", allocation, durable=True)

    def launch_folder(self, point_index: int, round_number: int, attempt: int, arm: int) -> Path:
        """Arms go by their place in the point, since a label may be any text."""
        return self._point_folder(point_index) / f"round-{round_number}.{attempt}-arm-{arm}"

    def save_outcome(self, folder: Path, outcome: Outcome) -> None:
        write_record(folder / OUTCOME_FILE, outcome)

    def rounds(self) -> list[Round]:
        """Every round that is planned or was begun, with its attempts so far, point by point."""
        count = self.manifest().settings.rounds
        return [
            each
            for index, point in enumerate(self.plan().points)
            for each in self._rounds_of(index, point, count)
        ]

    def _point_folder(self, point_index: int) -> Path:
        return self.path / "launches" / f"point-{point_index}"

    def _rounds_of(self, index: int, point: Point, count: int) -> Iterator[Round]:
        tried: dict[int, set[int]] = {}
        for folder in self._point_folder(index).glob("round-*"):
            if match := _LAUNCH_FOLDER.fullmatch(folder.name):
                tried.setdefault(int(match[1]), set()).add(int(match[2]))
        for number in range(1, max([count, *tried]) + 1):
            attempts = [
                Attempt(attempt, self._launches_of(index, point, number, attempt))
                for attempt in sorted(tried.get(number, ()))
            ]
            yield Round(index, point, number, attempts)

    def _launches_of(self, index: int, point: Point, number: int, attempt: int) -> list[Launch]:
        launches = [
            read_launch(configuration, self.launch_folder(index, number, attempt, arm))
            for arm, configuration in enumerate(point.configurations)
        ]
        arms = {arm for each in launches if each.outcome for arm in each.outcome.arms}
        return [each for arm, each in enumerate(launches) if arm in arms or not arms]
