"""Rates as contracts write them: `40 GB/s`, `100 Gb/s`, `50000/s`, `50 kIOPS`."""

import re

from iorig.model.errors import InputError
from iorig.model.target import RateUnit
from iorig.system.units import MIB
from iorig.tools.importing.title_units import is_amount, is_rate, rate_mib_s

_AMOUNT = re.compile(
    r"(?:>=?|\u2265|at least|min\.?)?\s*"
    r"([-+\u2212]?[.,]?\d+(?:[.,]\d+|['\u2019\s]\d{3}(?!\d))*(?:e[-+]?\d+)?)\s*(.*)",
    re.IGNORECASE | re.DOTALL,
)
_PER_SECOND = r"(?:1?/|_?per_?)s(?:ec(?:ond)?)?"
_THINGS = r"(?:op|operation|io|i/o|file|create|creation|stat|read|write|remove|removal|delete)s?"
_OPERATIONS = re.compile(
    rf"(k|m|thousand|million)?(?:(iop/?s(?:{_PER_SECOND})?)|ops|(?:{_THINGS})?{_PER_SECOND})"
)
_MULTIPLES = {
    **dict.fromkeys(("k", "thousand"), ("k", 1e3)),
    **dict.fromkeys(("m", "million"), ("M", 1e6)),
    "": ("", 1.0),
}
_BITS = re.compile(r"([kMGT])b(?=/s|ps)")
_BYTES = re.compile(r"([kmgt]?)(i?)b(it)?", re.IGNORECASE)


def split_amount(text: str) -> tuple[str, str] | None:
    """The number and the unit, both as written."""
    match = _AMOUNT.fullmatch(text)
    return (match[1], match[2]) if match else None


def rate_unit(text: str) -> RateUnit | None:
    text = "".join(text.split())
    if match := _OPERATIONS.fullmatch(text.lower()):
        prefix, size = _MULTIPLES[match[1] or ""]
        return RateUnit(prefix + ("IOPS" if match[2] else "ops/s"), "operations", size)
    # With the prefix in its right case, the small b is taken as meant.
    text = _BITS.sub(r"\1bit", text)
    size_mib, parts = rate_mib_s(text), _BYTES.match(text)
    if not (size_mib and parts and is_rate(text)):
        return None
    prefix = (parts[1].upper() + parts[2].lower()).replace("K", "K" if parts[2] else "k")
    return RateUnit(f"{prefix}{'bit' if parts[3] else 'B'}/s", "bytes", size_mib * MIB)


def required_unit(text: str, value: str) -> RateUnit:
    """`value` is the whole figure, for the message."""
    if unit := rate_unit(text):
        return unit
    if not text:
        raise InputError(
            f"{value!r} has no unit. Write it as in '{value} GB/s' or '{value} ops/s', or put the "
            "unit in the column's title or in a column named `unit`."
        )
    compact = "".join(text.split())
    if is_amount(compact) and is_rate(compact):
        prefix = compact[0].upper()
        decimal = prefix.replace("K", "k")
        raise InputError(
            f"the unit of {value!r} can be read in more than one way. Write {decimal}B/s (bytes, "
            f"in powers of 1000), {prefix}iB/s (in powers of 1024) or {decimal}bit/s."
        )
    raise InputError(
        f"{value!r} is in no known unit of rate. Use one such as GB/s, GiB/s, Gbit/s, ops/s "
        "or kIOPS."
    )
