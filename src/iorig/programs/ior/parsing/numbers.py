"""Numbers and sizes as IOR prints them."""

import re
from functools import lru_cache

from iorig.system.units import KIB, parse_size

_INTEGER = re.compile(r"\d{1,19}", re.ASCII)
_SHOWN_SIZE = re.compile(r"(\d{1,19})(\.\d{1,6})?\s*(bytes|[KMGTP]iB)", re.ASCII)
_LONGEST_SIZE = 24


def real(text: str | None) -> float | None:
    try:
        return float(text) if text else None
    except ValueError:
        return None


@lru_cache
def integer(text: str | None) -> int | None:
    """The whole number that `text` starts with."""
    match = _INTEGER.match(text) if text else None
    return int(match[0]) if match else None


@lru_cache
def exact_size(text: str | None) -> int | None:
    return parse_size(text) if text and len(text) <= _LONGEST_SIZE else None


@lru_cache
def shown_size(text: str | None) -> tuple[float, float] | None:
    """A size such as `11.72 GiB`, and its rounding error. IOR shows decimals only if it must."""
    match = _SHOWN_SIZE.match(text) if text else None
    if not match:
        return None
    unit = KIB ** "bKMGTP".index(match[3][0])
    return float(match[1] + (match[2] or "")) * unit, unit * 0.005 if match[2] else 0.0
