"""Finds a recipe's patterns in a launch's output, with the results that JUBE's analyser gives."""

import math
import re
import statistics
import string
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.metric import WALL_TIME
from iorig.model.plan import Configuration, Pattern
from iorig.model.program import LaunchOutput
from iorig.programs.command import units

STREAMS = ("stdout", "stderr")

_INTEGER = r"[+-]?\d+"
_FLOAT = r"[+-]?(?:\d*\.?\d+(?:[eE][-+]?\d+)?|\d+\.)"
MACROS = {"jube_pat_bl": r"(?:\s+)"} | {
    f"jube_pat_{prefix}{name}": f"({opening}{regex})"
    for name, regex in (("int", _INTEGER), ("fp", _FLOAT), ("wrd", r"\S+"))
    for prefix, opening in (("", ""), ("n", "?:"))
}
_START_OF_A_NUMBER = re.compile(r"[\d.,:]*\d(?:[.,:]|[eE][-+]?)\Z")
_REST_OF_A_NUMBER = re.compile(r"(?:(?:[.,:]|[eE][-+]?)\d+)+")
_NUMERIC = ("int", "float")
_SUFFIXES: dict[str, Callable[[list[float]], float]] = {
    "first": lambda found: found[0],
    "last": lambda found: found[-1],
    "min": min,
    "max": max,
    "sum": sum,
    "sum2": lambda found: sum(each * each for each in found),
    "avg": lambda found: sum(found) / len(found),
    "std": lambda found: statistics.stdev(found) if len(found) > 1 else 0.0,
    "cnt": len,
}


class Found(NamedTuple):
    text: str
    whole: str
    """The number that the text is part of, as 1,234.5 is for 234.5."""
    unit: str
    """As printed after it."""


@dataclass(frozen=True)
class Figure:
    """One number that is made of all the matches of a pattern."""

    name: str
    pattern: Pattern
    suffix: str = "first"

    @property
    def unit(self) -> str:
        return "" if self.suffix in ("cnt", "sum2") else self.pattern.unit

    def used(self, launch: LaunchOutput) -> list[Found]:
        found = [each for _, each in _numbers(self.pattern, launch)]
        return {"first": found[:1], "last": found[-1:], "cnt": []}.get(self.suffix, found)

    def value(self, launch: LaunchOutput) -> float:
        """NaN if there is none. A pattern that was edited after the launch may cut one short."""
        if any(each.whole != each.text for each in self.used(launch)):
            return math.nan
        found = [number for number, _ in _numbers(self.pattern, launch)]
        if self.suffix == "cnt":
            return len(found)
        if not found and self.pattern.default is not None:
            found = [_number(self.pattern, self.pattern.default)]
        if self.suffix == "std" and not all(map(math.isfinite, found)):
            return math.nan
        return _SUFFIXES[self.suffix](found) if found else math.nan


def prepared(pattern: Pattern, parameters: Mapping[str, str]) -> Pattern:
    """With JUBE's macros and the parameters filled in. What iorig cannot match is refused."""
    what = f"the pattern {pattern.name!r}"
    if pattern.mode != "pattern":
        raise InputError(
            f'{what} is a derived pattern (mode="{pattern.mode}"), which iorig does not evaluate. '
            "Have the command print the figure, and match that."
        )
    for file in sorted(set(pattern.files) - set(STREAMS)):
        raise InputError(
            f"{what} is searched in the file {file!r}, and iorig keeps only stdout and stderr. "
            "Have the command print that file."
        )
    if pattern.name == WALL_TIME.name or pattern.name in parameters:
        raise InputError(f"{what} has the name of a parameter or of the wall time. Rename it.")
    if pattern.type not in (*_NUMERIC, "string"):
        raise InputError(f"{what} has the type {pattern.type!r}. Write int, float or string.")
    regex = string.Template(pattern.regex).safe_substitute({**parameters, **MACROS})
    if unknown := re.search(r"\$\{?jube_pat\w*", regex):
        raise InputError(f"{what} uses {unknown[0]}. JUBE has {', '.join(sorted(MACROS))}.")
    try:
        re.compile(regex)
        if pattern.type in _NUMERIC and pattern.default is not None:
            _number(pattern, pattern.default)
    except re.error as error:
        raise InputError(f"{what} is not a regular expression: {error}") from error
    except (ValueError, OverflowError) as error:
        raise InputError(f"the default of {what}, {pattern.default!r}, is no number") from error
    return replace(pattern, regex=regex)


def check_judged(configuration: Configuration) -> None:
    judged = _judged(configuration)
    if judged and judged.pattern.type not in _NUMERIC and judged.suffix != "cnt":
        raise InputError(
            f'the pattern {judged.pattern.name!r} is judged, so it needs type="float" or "int"'
        )


def figures_of(configuration: Configuration) -> list[Figure]:
    """The first match of each numeric pattern, and the figure that is judged if it is another."""
    figures = [Figure(each.name, each) for each in configuration.patterns if each.type in _NUMERIC]
    judged = _judged(configuration)
    return [*figures, judged] if judged and judged not in figures else figures


def read(launch: LaunchOutput) -> tuple[dict[str, float], dict[str, str]]:
    """The numbers and the texts, by name."""
    values = {each.name: each.value(launch) for each in figures_of(launch.configuration)}
    texts = {
        each.name: next((found.text for found in _matches(each, launch)), each.default or "")
        for each in launch.configuration.patterns
        if each.type not in _NUMERIC
    }
    return {name: value for name, value in values.items() if math.isfinite(value)}, texts


def misreading(launch: LaunchOutput, earlier: LaunchOutput | None) -> str:
    for pattern in launch.configuration.patterns:
        what = _named(pattern)
        first = next((found.text for found in _matches(pattern, launch)), None)
        if first is None and pattern.default is None:
            return f"{what} matches nothing in {' or '.join(pattern.files or STREAMS)}."
        if first and pattern.type in _NUMERIC and not any(_numbers(pattern, launch)):
            return f"{what} matches {first[:40]!r}, which is not a number."
    reasons = (_misread(each, launch, earlier) for each in figures_of(launch.configuration))
    return next(filter(None, reasons), "")


def _misread(figure: Figure, launch: LaunchOutput, earlier: LaunchOutput | None) -> str:
    used = figure.used(launch)
    for each in used:
        if each.whole != each.text:
            return (
                f"{_named(figure.pattern)} takes only {each.text} from {each.whole}. Match the "
                "whole number, as $jube_pat_fp does, and have the command print it with no comma "
                "or colon. If one of these separates fields, put it in the pattern, outside the "
                "group."
            )
    printed = {each.unit for each in (*used, *(figure.used(earlier) if earlier else ()))}
    unconverted = any(units.factor(each, figure.pattern.unit) is None for each in printed if each)
    if unconverted and units.differ_in_scale(printed):
        named = " and ".join(sorted(unit or "no unit" for unit in printed))
        return (
            f"{_named(figure.pattern)} matches numbers in {named}. State the unit to convert them "
            "to, as `unit` in the pattern or with --unit."
        )
    return ""


def _named(pattern: Pattern) -> str:
    return f"The pattern {pattern.name}, `{pattern.regex}`,"


def _judged(configuration: Configuration) -> Figure | None:
    by_name = {each.name: each for each in configuration.patterns}
    name = configuration.metric
    if name in by_name:
        return Figure(name, by_name[name])
    stem, _, suffix = name.rpartition("_")
    return Figure(name, by_name[stem], suffix) if stem in by_name and suffix in _SUFFIXES else None


def _matches(pattern: Pattern, launch: LaunchOutput) -> Iterator[Found]:
    """Each group of each match that is not empty."""
    regex = re.compile(pattern.regex, re.MULTILINE | (re.DOTALL if pattern.dotall else 0))
    for stream in pattern.files or STREAMS:
        # JUBE reads its files as text, in which every kind of line ending is a newline.
        text = re.sub(r"\r\n?", "\n", launch.stdout if stream == "stdout" else launch.stderr)
        for match in regex.finditer(text):
            for group in range(1, regex.groups + 1) or [0]:
                if match[group]:
                    unit = units.printed_at(text, match.end(group))
                    yield Found(match[group], _whole_number(match, group), unit)


def _whole_number(match: re.Match[str], group: int) -> str:
    """What the pattern itself matches beside its group is left out on purpose."""
    start, end = match.span(group)
    before = _START_OF_A_NUMBER.search(match.string, max(start - 40, 0), start)
    after = _REST_OF_A_NUMBER.match(match.string, end)
    return (
        (before[0] if before and start == match.start() else "")
        + match[group]
        + (after[0] if after and end == match.end() else "")
    )


def _numbers(pattern: Pattern, launch: LaunchOutput) -> Iterator[tuple[float, Found]]:
    for found in _matches(pattern, launch):
        with suppress(ValueError, OverflowError):
            number = _number(pattern, found.text) if pattern.type in _NUMERIC else 0.0
            # A unit that the pattern spells out is always the same, and the recipe's to name.
            if not re.search(rf"\)(?:(?: |\\s)[*+?]?)*{re.escape(found.unit)}", pattern.regex):
                number *= units.factor(found.unit, pattern.unit) or 1
            yield number, found


def _number(pattern: Pattern, text: str) -> float:
    return int(float(text)) if pattern.type == "int" and text != "nan" else float(text)
