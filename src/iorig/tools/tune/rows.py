"""Finds JUBE's row for a combination of settings, at each point that is tuned."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.manifest import Settings
from iorig.model.plan import RECIPE_HOME_VARIABLE, Plan, Point
from iorig.planning.definitions import definitions_by_name, is_shell_text, references
from iorig.planning.experiment import Expanded, ExperimentSpec, expand_experiment
from iorig.planning.exports import EXPORT_PREFIX, Parameters
from iorig.planning.planner import is_row_of, is_skipped
from iorig.planning.settings import is_setting
from iorig.planning.sources import RECIPE_HOME, Sources
from iorig.planning.sweeps import swept
from iorig.system.units import parse_size
from iorig.tools.tune.combinations import Combination

_COMPUTED_NAME = re.compile(r"\$\{\w*\$")


@dataclass(frozen=True)
class TunedPoint:
    point: Point
    arm: str
    row: Parameters
    """With the recipe's own settings."""


class Rows:
    """A recipe's own value may be computed, so JUBE expands it anew for each set of names given."""

    def __init__(
        self,
        request: ExperimentSpec,
        resumed: Settings | None,
        sources: Sources,
        own: Expanded,
        over: dict[str, list[str]],
    ) -> None:
        self._request, self._resumed, self._own, self._over = request, resumed, own, over
        self._definitions = definitions_by_name(sources)
        self._expansions: dict[tuple[str, ...], list[Parameters] | InputError] = {(): own.rows}
        self.inputs = sources.files | own.inputs
        names = {name for row in own.rows for name in row} - own.hidden - self._following(over)
        self._axes = sorted(
            name
            for name in names
            if (name in self._definitions or is_setting(name))
            if len({row.get(name) for row in own.rows}) > 1
        )
        """What tells the recipe's rows apart, whatever the tuned settings."""

    def points(self, plan: Plan) -> list[TunedPoint]:
        """The baseline at each point. Of points that differ only in what is tuned, the first."""
        found: dict[tuple[str | None, ...], TunedPoint] = {}
        for point in plan.points:
            arms = [each.arm for each in point.configurations]
            arm = point.baseline if point.baseline in arms else arms[0]
            launched = (row for row in self._own.rows if not is_skipped(row))
            row = next(row for row in launched if is_row_of(row, point, arm))
            if not point.skipped:
                found.setdefault(self._place(row), TunedPoint(point, arm, row))
        return list(found.values())

    def row(self, at: TunedPoint, combination: Combination) -> Parameters:
        """Raises InputError if the recipe skips or refuses it."""
        given = {name: text for name, text in combination.items() if name in self._definitions}
        fitting = [
            row
            for row in self._expanded(given)
            if self._place(row) == self._place(at.row) and not is_skipped(row)
            if all(_is_value(row.get(name, ""), text) for name, text in given.items())
        ]
        if not fitting:
            raise InputError("the recipe skips it")
        row = min(fitting, key=lambda row: self._distance(row, at.row))
        settings = {name: text for name, text in combination.items() if is_setting(name)}
        return swept([row], [settings])[0]

    def _place(self, row: Parameters) -> tuple[str | None, ...]:
        return tuple(map(row.get, self._axes))

    def _distance(self, row: Parameters, own: Parameters) -> tuple[bool, int]:
        names = (name for name in own if not name.startswith(("jube_", EXPORT_PREFIX)))
        differing = sum(row.get(name) != own[name] for name in names)
        return row["arm"] != own["arm"], differing

    def _expanded(self, given: Combination) -> list[Parameters]:
        """All values at once where JUBE can, and else these alone, as another may be to blame."""
        lists = {
            name: text if is_shell_text(self._definitions[name]) else self._listed(name)
            for name, text in given.items()
        }
        for values in (lists, given):
            assignments = tuple(f"{name}={text}" for name, text in sorted(values.items()))
            if assignments not in self._expansions:
                self._expansions[assignments] = self._expand(assignments)
            if not isinstance(rows := self._expansions[assignments], InputError):
                return rows
        raise InputError(str(rows))

    def _listed(self, name: str) -> str:
        return ",".join(filter(None, self._over[name]))

    def _expand(self, assignments: tuple[str, ...]) -> list[Parameters] | InputError:
        request = replace(self._request, assignments=[*self._request.assignments, *assignments])
        try:
            expanded = expand_experiment(request, registry.programs(), self._resumed)
        except InputError as error:
            skipped = "every combination is skipped" in str(error)
            return [] if skipped else InputError(str(error).removeprefix(f"{self._own.recipe}: "))
        self.inputs |= expanded.inputs
        return expanded.rows

    def _following(self, names: Collection[str]) -> set[str]:
        """These, and every parameter that is computed from one of them."""
        following = set(names)
        while more := set(self._readers_of(following)) - following:
            following |= more
        return following

    def _readers_of(self, names: set[str]) -> Iterator[str]:
        for name, elements in self._definitions.items():
            if name not in self._own.manifest.settings.overrides:
                texts = [each.text or "" for each in elements]
                if any(references(text) & names for text in texts) or (
                    names & self._definitions.keys() and any(map(_COMPUTED_NAME.search, texts))
                ):
                    yield name


def _is_value(found: str, given: str) -> bool:
    """A text that names other parameters comes back filled in, and is expanded by itself."""
    given = given.replace(RECIPE_HOME, f"${RECIPE_HOME_VARIABLE}")
    if found == given or ("$" in given and RECIPE_HOME_VARIABLE not in given):
        return True
    return parse_size(given) is not None and parse_size(found) == parse_size(given)
