"""Byte sizes and durations, read and written."""

import re

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

_SIZE = re.compile(r"(\d{1,30})(?:([kmgtp])(?:i?b)?|b)?", re.ASCII)
_CLOCK = re.compile(r"(?:(\d{1,4})-)?(\d{1,6}):([0-5]\d):([0-5]\d)", re.ASCII)
_SPAN = (
    r"(\d{1,9}(?:\.\d{1,9})?) *"
    r"(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) *"
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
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


def parse_duration(text: str) -> float | None:
    """Seconds in `90m`, `1.5h`, `1h 30min` or `1:30:00`. A bare `90` or `1:30` is ambiguous."""
    text = text.strip().lower()
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (int(each or 0) for each in clock.groups())
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    if not re.fullmatch(f"(?:{_SPAN})+", text, re.ASCII):
        return None
    return sum(float(amount) * _SECONDS[unit[0]] for amount, unit in re.findall(_SPAN, text))


def format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def short_size(size: int) -> str:
    """The shortest spelling that IOR accepts: `128k` for 131072."""
    suffixes = ("", "k", "m", "g", "t")
    power = max(each for each in range(len(suffixes)) if size % KIB**each == 0) if size else 0
    return f"{size // KIB**power}{suffixes[power]}"
