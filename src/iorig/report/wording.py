"""Numbers and phrases, the same in the terminal and on the page."""

import math
from collections.abc import Iterable, Sequence

from iorig.analysis.estimates import Estimate
from iorig.analysis.verdicts import Tally
from iorig.model.doubts import STAND_IN_SUFFIX
from iorig.model.metric import Metric

UNKNOWN = "n/a"
BY_RATE = "Launches that were limited by time are judged by their rate."
WHAT_SLOWER_MEANS = (
    "25% slower means that the same work takes 1.25 times as long, and 25% faster that it is done "
    "at 1.25 times the rate."
)
_DOUBLE = 1.95
"""To two digits. From here a factor reads better than a percentage."""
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


def difference(ratio: float | None) -> str:
    """A ratio of cost in words: "12.0% slower", "20 times faster"."""
    return UNKNOWN if ratio is None else span([ratio])


def span(ratios: Sequence[float]) -> str:
    """From the least to the greatest, as in "15 to 26 times slower"."""
    low, high = min(ratios), max(ratios)
    if low < 1 < high:
        return f"{difference(low)} to {difference(high)}"
    direction, factors = ("faster", (1 / high, 1 / low)) if low < 1 else ("slower", (low, high))
    if factors[1] >= _DOUBLE:
        ends = dict.fromkeys(number(each, digits=2 if each >= _DOUBLE else 3) for each in factors)
        return f"{' to '.join(ends)} times {direction}"
    return f"{' to '.join(dict.fromkeys(f'{each - 1:.1%}' for each in factors))} {direction}"


def interval(ratio: Estimate | None) -> str:
    if ratio is None or ratio.low is None or ratio.high is None:
        return "none"
    return span([ratio.low, ratio.high])


def interval_remark(ratio: Estimate) -> str:
    return "no interval" if ratio.low is None else f"95% interval {interval(ratio)}"


def change(ratio: Estimate) -> str:
    return f"{difference(ratio.value)} ({interval_remark(ratio)})"


def by_metric(metrics: Iterable[Metric]) -> str:
    """The opening of a sentence. "Slower" alone is taken to mean a time or its bandwidth."""
    labels = dict.fromkeys(each.label for each in metrics if not each.shown_as_rate)
    return f"By {listed(labels)}, " if labels else ""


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
    return f"{count(tally.total, 'comparison')}: {found}."
