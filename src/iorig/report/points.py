"""Naming, ordering and grouping points, whatever parameters a recipe gives them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from iorig.report.wording import count
from iorig.system.units import format_size, parse_size

Item = TypeVar("Item")
Values = Mapping[str, str]

_PLACES = {"nodes": 0, "taskspernode": 1, "tasks": 2, "transferSize": 4}
_PLACE_OF_OTHERS = 3
_LAYOUTS = {"0": "shared file", "1": "file per task"}


def naming_parameters(points: Iterable[Values]) -> list[str]:
    """Those that tell the points apart, from the coarsest to the finest; all, for a lone point."""
    distinct = [dict(items) for items in {tuple(sorted(point.items())) for point in points}]
    names = {name for point in distinct for name in point}
    varying = {name for name in names if len({point.get(name) for point in distinct}) > 1}
    return sorted(varying or names, key=lambda name: (_PLACES.get(name, _PLACE_OF_OTHERS), name))


def point_order(point: Values, names: Sequence[str]) -> tuple[tuple[int, str], ...]:
    """Numbers and sizes go by value."""
    values = (point.get(name, "") for name in names)
    return tuple((parse_size(value) or 0, value) for value in values)


def value_name(name: str, value: str) -> str:
    size = parse_size(value) if name.endswith("Size") else None
    return format_size(size) if size else value


def point_name(point: Values, names: Sequence[str]) -> str:
    return ", ".join(_phrase(name, point[name]) for name in names if point.get(name))


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, evenly spaced from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(index * (len(items) - 1) / (most - 1))] for index in range(most)]


def _phrase(name: str, value: str) -> str:
    if name in ("nodes", "tasks") and value.isdecimal():
        return count(int(value), name.removesuffix("s"))
    if name == "taskspernode" and value.isdecimal():
        return f"{count(int(value), 'task')}/node"
    if name == "filePerProc" and value in _LAYOUTS:
        return _LAYOUTS[value]
    shown = value_name(name, value)
    return shown if name == "transferSize" else f"{name}={shown}"
