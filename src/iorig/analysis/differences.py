"""What two runs recorded differently about their software, settings and machine."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec import Struct

from iorig.analysis import provenance
from iorig.analysis.provenance import Facts
from iorig.model.measurement import Results
from iorig.model.plan import Configuration
from iorig.results.flags import NOISY, SHORT, UNPAIRED

_OF_CHANCE = frozenset(flag.code for flag in (NOISY, SHORT, UNPAIRED))
"""Flags that come and go between runs that were set up alike."""
_SHELL_CODE = {"command": "Command", "prepare": "Preparation"}


class Difference(Struct, frozen=True):
    name: str
    first: str | None
    second: str | None


def differences(first: Results, second: Results) -> list[Difference]:
    kinds = (
        provenance.environment_facts,
        provenance.software_facts,
        provenance.parameter_facts,
        provenance.setting_facts,
        provenance.site_facts,
        _flag_facts,
    )
    found = [each for facts in kinds for each in _differing(facts(first), facts(second))]
    named = {each.name for each in found}
    found += [each for each in _site_parameters(first, second) if each.name not in named]
    return found + [each for field in _SHELL_CODE for each in _shell_code(first, second, field)]


def _differing(old: Facts, new: Facts) -> Iterator[Difference]:
    for name in old | new:
        before, after = old.get(name, []), new.get(name, [])
        if set(before) != set(after):
            yield Difference(name, ", ".join(before) or None, ", ".join(after) or None)


def _flag_facts(results: Results) -> Facts:
    codes = {code for each in results.measurements for code in each.flags}
    return {"Flags": sorted(codes - _OF_CHANCE)}


def _site_parameters(first: Results, second: Results) -> Iterator[Difference]:
    """One is recorded only if it is the same at every point, so its absence says nothing."""
    old, new = first.manifest.site.parameters, second.manifest.site.parameters
    for name, value in new.items():
        if old.get(name, value) != value:
            yield Difference(f"Site's {name}", old[name] or None, value or None)


def _shell_code(first: Results, second: Results, field: str) -> Iterator[Difference]:
    """One example of each kind of edit, since a hint or a preload may be written nowhere else."""
    old, new = _configurations(first), _configurations(second)
    examples: dict[object, Difference] = {}
    for (point, arm), configuration in new.items():
        if other := old.get((point, arm)):
            before, after = getattr(other, field), getattr(configuration, field)
            # An imported table states no command, which is not a difference.
            if before != after and other.command and configuration.command:
                name = f"{_SHELL_CODE[field]} of {arm}" + f" at {point}" * bool(point)
                example = Difference(name, before or None, after or None)
                examples.setdefault(_edit(before, after), example)
    yield from examples.values()


def _configurations(results: Results) -> dict[tuple[str, str], Configuration]:
    points = results.plan.points
    return {(point.label, each.arm): each for point in points for each in point.configurations}


def _edit(before: str, after: str) -> object:
    """The words that changed, less their numbers, which vary from point to point."""
    old, new = before.split(), after.split()
    return tuple(
        re.sub(r"\d+", "0", " ".join([*old[i:j], "->", *new[k:m]]))
        for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if kind != "equal"
    )
