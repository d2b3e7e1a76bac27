"""Makes arms of the combinations, and of every simpler one that the check may need."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.plan import DATA_VARIABLE, RECIPE_HOME_VARIABLE, Configuration
from iorig.model.tuning import DEFAULTS, Candidate, label_of
from iorig.planning.exports import EXPORT_PREFIX, Parameters
from iorig.planning.overrides import MAX_CONFIGURATIONS
from iorig.planning.settings import ENV, HINT, HINT_VARIABLE, is_setting
from iorig.tools.tune.combinations import STRIPING, Combination, less, with_library
from iorig.tools.tune.rows import Rows, TunedPoint

WRAPPER_SCRIPT = "common/wrapper.sh"
SHOW_HINTS = f"{ENV}ROMIO_PRINT_HINTS"


@dataclass(frozen=True)
class _Planned:
    settings: Combination
    rows: list[Parameters]
    configurations: list[Configuration]
    """One for each point, as are the rows."""

    @property
    def launches(self) -> tuple[tuple[str, str, str], ...]:
        return tuple((e.directory, e.prepare, e.command) for e in self.configurations)


class Field:
    """Of combinations that launch the very same commands, the simplest stands for all."""

    def __init__(
        self,
        raced: Iterable[Combination],
        rows: Rows,
        points: list[TunedPoint],
        plan_arm: Callable[[Parameters], Configuration],
        *,
        switches_library: bool,
    ) -> None:
        self._rows, self._points, self._plan_arm = rows, points, plan_arm
        self._switches_library = switches_library
        wanted = {label_of(each): each for each in map(self._complete, raced)}
        self._has_hints = any(name.startswith(HINT) for each in wanted.values() for name in each)
        self._planned: dict[str, _Planned] = {}
        reasons: dict[str, str] = {}
        for settings in sorted(self._with_simpler(wanted), key=len):
            try:
                self._planned[label_of(settings)] = self._plan(settings)
            except InputError as error:
                if not settings:
                    raise
                reasons[label_of(settings)] = str(error).replace("--set", "--over")
        first: dict[object, str] = {}
        self._arm = {
            label: first.setdefault(each.launches, label) for label, each in self._planned.items()
        }
        same = "it launches the same command as the defaults"
        self.refused = {
            label: reasons.get(label, same)
            for label in wanted
            if label != DEFAULTS and self._arm.get(label, DEFAULTS) == DEFAULTS
        }
        entrants = {self._arm.get(label) for label in wanted} - {DEFAULTS}
        self.candidates = {
            arm: self._candidate(self._planned[arm], raced=arm in entrants)
            for arm in first.values()
        }

    def configurations(self, point: int) -> list[Configuration]:
        return [self._planned[arm].configurations[point] for arm in self.candidates]

    def _complete(self, settings: Combination) -> Combination:
        return with_library(settings) if self._switches_library else settings

    def _with_simpler(self, wanted: dict[str, Combination]) -> list[Combination]:
        found: dict[str, Combination] = {DEFAULTS: {}} | wanted
        waiting = list(wanted.values())
        while waiting:
            settings = waiting.pop()
            for simpler in (self._complete(less(settings, name)) for name in settings):
                if found.setdefault(label_of(simpler), simpler) is simpler:
                    waiting.append(simpler)
        if (count := len(found) * len(self._points)) > MAX_CONFIGURATIONS:
            raise InputError(
                f"the combinations, and those with fewer settings that test them, make {count:,} "
                f"configurations at {len(self._points):,} point(s), past the limit of "
                f"{MAX_CONFIGURATIONS:,}. Tune fewer names or values, or keep fewer points with "
                "--set."
            )
        return list(found.values())

    def _plan(self, settings: Combination) -> _Planned:
        rows = [self._rows.row(point, settings) for point in self._points]
        configurations = []
        for row in rows:
            # IOR's recipes have ROMIO list the hints in force already.
            shows_hints = self._has_hints and row.get("programKind") == "command"
            planned = self._plan_arm({SHOW_HINTS: "1"} | row if shows_hints else row)
            parameters = settings | planned.parameters
            planned = replace(planned, arm=label_of(settings), parameters=parameters)
            is_ours = any(name in settings and name not in row for name in STRIPING)
            configurations.append(_striped(planned) if is_ours else planned)
        return _Planned(settings, rows, configurations)

    def _candidate(self, planned: _Planned, *, raced: bool) -> Candidate:
        settings, own = planned.settings, self._planned[DEFAULTS]
        simpler = {name: label_of(self._complete(less(settings, name))) for name in settings}
        environment = _changed_environment(own, planned)
        return Candidate(
            settings=settings,
            without={
                name: self._arm[label]
                for name, label in simpler.items()
                if label in self._arm and label != label_of(settings)
            },
            raced=raced,
            environment=environment,
            needs_change=[
                name
                for name, label in simpler.items()
                if not (is_setting(name) or name in STRIPING)
                if not _differ_only_in_environment(self._planned.get(label, own), planned)
            ],
        )


def environment_of(row: Parameters) -> Combination:
    """What a row's exports, its slot `environment` and its settings give to the ranks."""
    variables = {
        name.removeprefix(EXPORT_PREFIX): value
        for name, value in row.items()
        if name.startswith(EXPORT_PREFIX)
    }
    if "$" not in (slot := row.get("environment", "")):
        variables |= dict(word.partition("=")[::2] for word in _words(slot) if "=" in word)
    named = {
        HINT + key if (key := name.removeprefix(HINT_VARIABLE)) != name else ENV + name: value
        for name, value in variables.items()
        if name.isidentifier() and RECIPE_HOME_VARIABLE not in value
    }
    return named | {name: value for name, value in row.items() if is_setting(name) and value}


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return []


def _changed_environment(before: _Planned, after: _Planned) -> Combination:
    """The changes that are the same at every point. An empty value is one that has gone."""
    changes = []
    for rows in zip(before.rows, after.rows, strict=True):
        old, new = map(environment_of, rows)
        changes.append({n: new.get(n, "") for n in old | new if old.get(n) != new.get(n)})
    return {
        name: value
        for each in changes
        for name, value in each.items()
        if all(other.get(name, value) == value for other in changes)
    }


def _differ_only_in_environment(before: _Planned, after: _Planned) -> bool:
    def rest(row: Parameters) -> list[list[str]]:
        texts = (row.get(name, "") for name in ("command", "prepare", "directory"))
        return [text.replace(row.get("environment", ""), "").split() for text in texts]

    same = list(map(rest, before.rows)) == list(map(rest, after.rows))
    return same and bool(_changed_environment(before, after))


def _striped(configuration: Configuration) -> Configuration:
    """For a recipe that has no parameters for it."""
    count, size = (configuration.parameters.get(name, "0") for name in STRIPING)
    if (count, size) == ("0", "0"):
        return configuration
    if DATA_VARIABLE not in configuration.command:
        raise InputError(f"stripes are set on ${DATA_VARIABLE}, which the command does not name")
    stripe = f'bash "${RECIPE_HOME_VARIABLE}/{WRAPPER_SCRIPT}" stripe {count} {size}'
    prepare = f"{stripe} || exit\n{configuration.prepare}" if configuration.prepare else stripe
    return replace(configuration, prepare=prepare)
