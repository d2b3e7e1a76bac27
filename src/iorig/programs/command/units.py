"""The units that programs such as fio and dd choose by the size of the number before them."""

import re
from collections.abc import Collection

_BYTES = {"B": 1.0, "KB": 1e3} | {
    f"{prefix}B": base**power
    for prefixes, base in (("k M G T P", 1e3), ("Ki Mi Gi Ti Pi", 1024.0))
    for power, prefix in enumerate(prefixes.split(), start=1)
}
_SECONDS = {
    f"{prefix}{name}": size
    for prefix, size in (("n", 1e-9), ("u", 1e-6), ("µ", 1e-6), ("m", 1e-3), ("", 1.0))
    for name in ("s", "sec", "secs")
} | {"seconds": 1.0}
_COUNTS = {"": 1.0, "k": 1e3, "M": 1e6}
_FAMILIES = (_BYTES, {f"{name}/s": size for name, size in _BYTES.items()}, _SECONDS, _COUNTS)
# A pattern may have taken only the whole part of the number.
_AFTER_A_NUMBER = re.compile(r"[\d.]*(?:([kM])(?![\w/])|[ \t]*([^\W\d_]{1,7}(?:/s)?)(?!\w))")


def printed_at(text: str, position: int) -> str:
    """Empty if what follows the number is no unit that is known here."""
    found = _AFTER_A_NUMBER.match(text, position)
    if not found:
        return ""
    return found[1] or (found[2] if any(found[2] in each for each in _FAMILIES[:-1]) else "")


def factor(printed: str, stated: str) -> float:
    """What turns a number into the stated unit. It is 1 unless both are known, and of one kind."""
    for family in _FAMILIES:
        if printed and stated and printed in family:
            spelt = {name.lower(): name for name in family}.get(stated.lower())
            if spelt:
                return family[printed] / family[spelt]
            # As in IOPS=12.3k.
            if family is _COUNTS and not stated.lower().startswith(printed.lower()):
                return family[printed]
    return 1


def differ_in_scale(printed: Collection[str]) -> bool:
    return any(len({each[unit] for unit in printed if unit in each}) > 1 for each in _FAMILIES)
