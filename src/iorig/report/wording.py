"""Numbers and phrases, the same in the terminal and on the page."""

import math
from collections.abc import Iterable, Sequence

from iorig.analysis.estimates import Estimate
from iorig.analysis.verdicts import Tally
from iorig.model.doubts import STAND_IN_SUFFIX
from iorig.model.metric import Metric

UNKNOWN = "n/a"
BY_RATE = (
    "Launches that were limited by time are judged by their rate: time means the time for a byte."
)
_GERUNDS = {"write": "writing", "read": "reading"}


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float | None, *, signed: bool = False, digits: int = 3) -> str:
    """To so many significant digits, but never in exponent form or short of whole units."""
    if value is None:
        return UNKNOWN
    if not value:
        return "0"
    return f"{value:{'+' if signed else ''},.{decimals_for(value, digits=digits)}f}"


def decimals_for(value: float, *, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(abs(value))), 0)


def percent(ratio: float | None) -> str:
    """The change that a ratio amounts to."""
    if ratio is None:
        return UNKNOWN
    change = 100 * (ratio - 1)
    return f"{change:+,.{0 if abs(change) >= 99.95 else 1}f}%"


def percent_interval(ratio: Estimate | None) -> str:
    if ratio is None or ratio.low is None:
        return "none"
    return f"{percent(ratio.low)} to {percent(ratio.high)}"


def change(ratio: Estimate) -> str:
    interval = "no interval" if ratio.low is None else f"95% interval {percent_interval(ratio)}"
    return f"{percent(ratio.value)} ({interval})"


def gerund(operation: str) -> str:
    return _GERUNDS.get(operation, operation)


def quantity(value: float | None, unit: str) -> str:
    return UNKNOWN if value is None else f"{number(value)} {unit}".rstrip()


def metric_title(metric: Metric) -> str:
    """A name of the user's own keeps its letter case."""
    return capitalised(metric.title) or metric.name


def heading(metric: Metric | None, whose: str = "") -> str:
    """Of a column of medians. `metric` is None if the column mixes several."""
    if metric and "/" in metric.unit:
        return f"{whose} {metric.unit}".lstrip()
    return (whose or "Median") + (f" ({metric.unit})" if metric and metric.unit else "")


def only(metrics: Iterable[Metric]) -> Metric | None:
    distinct = set(metrics)
    return distinct.pop() if len(distinct) == 1 else None


def figure_entry(value: float | None, metric: Metric, common: Metric | None) -> str:
    """With its unit, unless the column's heading has it."""
    return number(value) if common else quantity(value, metric.unit)


def short_arm_name(arm: str, caveats: Sequence[str]) -> str:
    """A stand-in must not pass for the real thing."""
    return arm + STAND_IN_SUFFIX if arm + STAND_IN_SUFFIX in caveats else arm


def arm_name(arm: str, caveats: Sequence[str]) -> str:
    """As the subject of a sentence."""
    name = short_arm_name(arm, caveats)
    return arm if name == arm else f"the {name}"


def titled(text: str, caveats: Sequence[str]) -> str:
    """With those of the caveats that it does not state already."""
    unstated = [caveat for caveat in caveats if caveat not in text]
    return f"{text} [{', '.join(unstated)}]" if unstated else text


def tally_sentence(tally: Tally, margin_percent: float) -> str:
    names = {"equivalent": f"equivalent within ±{margin_percent:g}%"}
    counts = {names.get(name, name): n for name, n in tally.judged.items()}
    counts["with no verdict"] = tally.no_verdict
    found = ", ".join(f"{n:,} {name}" for name, n in counts.items() if n)
    sentence = f"{count(tally.total, 'comparison')}: {found}."
    if tally.by_chance:
        sentence += f" Chance alone would show a difference in about {tally.by_chance:g}."
    return sentence
