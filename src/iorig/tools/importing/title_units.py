"""The units in a table's titles. Letter case counts, since `Gb/s` is not `GB/s`."""

import re

from iorig.system.units import KIB, MIB

_AMOUNT = r"([kmgt]i?)?(b|bytes?|bits?)"
_PER_SECOND = r"(?:(?:/|_|_?per_?|p)s(?:ec(?:ond)?)?)"
_SIZE = re.compile(_AMOUNT, re.IGNORECASE)
_RATE = re.compile(rf"{_AMOUNT}{_PER_SECOND}?", re.IGNORECASE)
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **{"ms": 1e-3, "msec": 1e-3, "us": 1e-6, "usec": 1e-6, "\u03bcs": 1e-6, "ns": 1e-9},
    **{"min": 60.0, "minutes": 60.0},
}
_IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]?$")
_AT_THE_END = re.compile(
    rf"(?:[ _]in)?[ _,/-]({_AMOUNT}{_PER_SECOND}?|s|sec|seconds|ms|us)$", re.IGNORECASE
)


def split_unit(title: str) -> tuple[str, str]:
    """The name and the unit of `bw[MiB/s]`, `bw in MiB/s` or `bw_mib_s`."""
    match = _IN_BRACKETS.search(title) or _AT_THE_END.search(title)
    return (title[: match.start()], match[1].replace(" ", "")) if match else (title, "")


def is_amount(unit: str) -> bool:
    """Of data, or of data per second, whether or not its size is certain."""
    return bool(_RATE.fullmatch(unit))


def is_rate(unit: str) -> bool:
    return unit.lower().endswith(("/s", "/sec", "ops")) or (
        is_amount(unit) and not _SIZE.fullmatch(unit)
    )


def seconds(unit: str) -> float | None:
    return _SECONDS.get(unit.lower())


def size_bytes(unit: str) -> float | None:
    """None for `MB` too, by which IOR's users mean either."""
    match = _SIZE.fullmatch(unit)
    prefix = (match[1] or "").lower() if match else ""
    if not match or len(prefix) == 1 or match[2].lower().startswith("bit"):
        return None
    return 1 << 10 * " kmgt".index(prefix[:1] or " ")


def rate_mib_s(unit: str) -> float | None:
    """IOR itself titles a rate `(MiB)`, so the `/s` may be missing."""
    match = _RATE.fullmatch(unit)
    if not match:
        return None
    prefix, word = match[1] or "", match[2]
    # People write `Gb` for bits and for bytes, and `KB` for 1,000 and for 1,024.
    if (word == "b" and prefix not in ("ki", "mi", "gi", "ti")) or prefix == "K":
        return None
    size: float = (KIB if len(prefix) == 2 else 1000) ** " kmgt".index(prefix[:1].lower() or " ")
    return size / MIB / (8 if word.lower().startswith("bit") else 1)
