"""The one kind of error that is the user's to fix."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad input or a missing prerequisite (exit status 2). The message says why, and the fix."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, offering the nearest match."""
    by_lower_case = {each.lower(): each for each in sorted(known)}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return InputError(f"no {kind} {name!r}. Did you mean {by_lower_case[nearest[0]]!r}?")
    return InputError(f"no {kind} {name!r}. Choose from: {', '.join(by_lower_case.values())}.")
