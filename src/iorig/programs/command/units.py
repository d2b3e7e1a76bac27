"""The units that programs such as fio and dd choose by the size of the number before them."""

import re
from collections.abc import Collection

_PREFIXES = {"": 1.0, "K": 1e3} | {
    prefix: base**power
    for prefixes, base in (("k M G T P", 1e3), ("Ki Mi Gi Ti Pi", 1024.0))
    for power, prefix in enumerate(prefixes.split(), start=1)
}
# Bytes come last, so that they win where a stated unit is read in any letter case.
_AMOUNTS = {"bit": 1 / 8, "bits": 1 / 8, "b": 1 / 8, "Bytes": 1.0, "bytes": 1.0, "B": 1.0}
_BYTES = {
    f"{prefix}{name}": scale * size
    for name, size in _AMOUNTS.items()
    for prefix, scale in _PREFIXES.items()
}
_RATES = {f"{name}{per}": size for name, size in _BYTES.items() for per in ("/s", "/sec", "ps")}
_SECONDS = {
    name: size
    for names, size in (
        ("ns nsec nsecs nanoseconds", 1e-9),
        ("us usec usecs µs µsec μs microseconds", 1e-6),
        ("ms msec msecs milliseconds", 1e-3),
        ("s sec secs second seconds", 1.0),
        ("min mins minute minutes", 60.0),
        ("h hour hours", 3600.0),
    )
    for name in names.split()
}
_COUNTS = {"": 1.0, "k": 1e3, "M": 1e6}
_FAMILIES = (_BYTES, _RATES, _SECONDS, _COUNTS)
# `min` may begin the next field, as in "avg=5 min=3".
_AFTER_A_NUMBER = re.compile(r"([kM])(?![\w/])|[ \t]*([^\W\d_]+(?:/s|/sec)?)(?![\w/=:])")


def printed_at(text: str, position: int) -> str:
    """Empty if what follows the number is no unit that is known here."""
    found = _AFTER_A_NUMBER.match(text, position)
    if not found:
        return ""
    return found[1] or (found[2] if any(found[2] in each for each in _FAMILIES[:-1]) else "")


def factor(printed: str, stated: str) -> float | None:
    """What turns a number into the stated unit. None unless both are known, and of one kind."""
    for family in _FAMILIES:
        if stated and printed in family:
            in_any_case = {name.lower(): size for name, size in family.items()}
            # All in lower case, `mb/s` means bytes.
            size = (not stated.islower() and family.get(stated)) or in_any_case.get(stated.lower())
            if family is not _COUNTS:
                return family[printed] / size if size else None
            # As in IOPS=12.3k, to be stated in IOPS or kIOPS.
            prefix = re.match(r"[kM](?=[A-Z]|ops|$)|", stated)
            return family[printed] / family[prefix[0] if prefix and printed else ""]
    return None


def differ_in_scale(printed: Collection[str]) -> bool:
    return any(len({each[unit] for unit in printed if unit in each}) > 1 for each in _FAMILIES)
