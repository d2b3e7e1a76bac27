"""`--over NAME=V,V...`: checks the values, and combines them."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator

from iorig.model.errors import InputError
from iorig.planning.definitions import definitions_by_name, is_shell_text
from iorig.planning.overrides import checked_override
from iorig.planning.settings import ENV, LIBRARY_VARIABLE, is_setting, needs_romio
from iorig.planning.sizes import checked_size
from iorig.planning.sources import Sources
from iorig.system.units import short_size

MOST_COMBINATIONS = 250
MOST_NAMES = 7
LIBRARY, ROMIO = ENV + LIBRARY_VARIABLE, "^ompio"
STRIPE_COUNT, STRIPE_SIZE = STRIPING = ("stripeCount", "stripeSize")
"""Any recipe takes these two here, whether or not it has such parameters."""

Combination = dict[str, str]

_NOT_A_SETTING = ("metric", "better", "baseline", "point", "answer", "skip", "refuse")


def typed_values(options: Iterable[str]) -> dict[str, list[str]]:
    """By name. `\\,` is a comma within a value, and a name that is repeated gains values."""
    values: dict[str, list[str]] = {}
    for option in options:
        name, equals, text = option.partition("=")
        if not (equals and text.strip(", ")):
            raise InputError(f"--over {option}: write it as NAME=VALUE[,VALUE...]")
        typed = (each.strip().replace("\\,", ",") for each in re.split(r"(?<!\\),", text))
        values.setdefault(name.strip(), []).extend(typed)
    _refuse_too_many({name: set(each) for name, each in values.items()})
    return values


def checked_values(over: dict[str, list[str]], sources: Sources) -> dict[str, list[str]]:
    """Names and values in their one spelling. An empty value stands for the recipe's own."""
    checked: dict[str, dict[str, None]] = {}
    for typed_name, values in over.items():
        try:
            pairs = [_checked(typed_name, value, sources) for value in values if value]
        except InputError as error:
            raise InputError(str(error).replace("--set", "--over")) from error
        name = pairs[0][0]
        if name in _NOT_A_SETTING:
            raise InputError(f"--over {name}: that says what is compared. Give it with --set.")
        own = checked.setdefault(name, {})
        own |= dict.fromkeys([*(value for _, value in pairs), *[""] * ("" in values)])
    return {name: list(values) for name, values in checked.items()}


def every_combination(over: dict[str, list[str]]) -> Iterator[Combination]:
    for values in itertools.product(*over.values()):
        yield {name: value for name, value in zip(over, values, strict=True) if value}


def with_library(combination: Combination) -> Combination:
    """Names the move to ROMIO, so that a hint gets no credit for what the library did."""
    if any(map(needs_romio, combination)) and LIBRARY not in combination:
        return combination | {LIBRARY: ROMIO}
    return combination


def less(combination: Combination, name: str) -> Combination:
    return {other: value for other, value in combination.items() if other != name}


def _checked(name: str, value: str, sources: Sources) -> tuple[str, str]:
    definitions = definitions_by_name(sources)
    if name in STRIPING and name not in definitions:
        return name, _checked_striping(name, value)
    is_text = is_shell_text(definitions.get(name, []))
    if "," in value and not (is_text or is_setting(name.lower())):
        raise InputError(f"--over {name}: JUBE would split {value!r} at its comma")
    name, values = checked_override(sources, name, value if is_text else value.replace(",", "\\,"))
    return name, values[0] if is_text else values[0].replace("\\,", ",")


def _checked_striping(name: str, value: str) -> str:
    if name == STRIPE_COUNT:
        if not re.fullmatch(r"-1|[0-9]{1,5}", value):
            raise InputError(f"--over {name}: {value!r} is no count of stripes, nor -1 for all")
        return str(int(value))
    try:
        return short_size(checked_size(value))
    except ValueError as error:
        raise InputError(f"--over {name}: {error}") from error


def _refuse_too_many(over: dict[str, set[str]]) -> None:
    advice = "Tune fewer names or values first, and then the rest with the winner in --set."
    if (count := math.prod(map(len, over.values()))) > MOST_COMBINATIONS:
        raise InputError(
            f"{count:,} combinations are past the limit of {MOST_COMBINATIONS}. {advice}"
        )
    if len(over) > MOST_NAMES:
        raise InputError(f"{len(over)} names are past the limit of {MOST_NAMES}. {advice}")
