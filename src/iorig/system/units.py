"""Byte sizes and durations, read and written."""

import re

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

_SIZE = re.compile(r"(\d{1,30})(?:([kmgtp])(?:i?b)?|b)?", re.ASCII)
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")


def parse_size(text: str) -> int | None:
    """Bytes in `4096`, `128k` or `1MiB`. As in IOR, every suffix is a power of 1024."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        return None
    return int(match[1]) << 10 * " kmgtp".index(match[2] or " ")


def format_size(size: float) -> str:
    power = min(max(int(size).bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{size / KIB**power:,.1f}".removesuffix(".0") + f" {_UNITS[power]}"


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def short_size(size: int) -> str:
    """The shortest spelling that IOR accepts: `128k` for 131072."""
    suffixes = ("", "k", "m", "g", "t")
    power = max(each for each in range(len(suffixes)) if size % KIB**each == 0) if size else 0
    return f"{size // KIB**power}{suffixes[power]}"
