"""The options on IOR's command line, several of which its output does not repeat."""

import re
from collections.abc import Iterator

_TAKES_VALUE = frozenset("aAbtsioNdDTfGljJMOQXU")
_DIRECTIVES = {
    "a": "api",
    "b": "blocksize",
    "t": "transfersize",
    "s": "segmentcount",
    "N": "numtasks",
    "f": "script",
    "e": "fsync",
    "Y": "fsyncperwrite",
    "B": "odirect",
    "V": "usefileview",
}
# These releases have an option parser of their own, which reads `-we` as `-w`.
_UNGROUPED = re.compile(r"3\.2|3\.3(?!\.0\+dev)")


def read_command_line(command: str, version: str) -> dict[str, str]:
    """By the lower-case name of IOR's directive. Any backend's direct I/O is `odirect`."""
    found: dict[str, str] = {}
    grouped = not _UNGROUPED.match(version)
    words = iter(command.replace('"', "").replace("'", "").split())
    for word in words:
        if word.startswith("--"):
            _note_directives(found, word[2:])
        elif word.startswith("-"):
            for letter, value in _short_options(word, words, grouped=grouped):
                if letter == "O":
                    _note_directives(found, value)
                elif letter in _DIRECTIVES:
                    found[_DIRECTIVES[letter]] = value
    return found


def _short_options(word: str, rest: Iterator[str], *, grouped: bool) -> Iterator[tuple[str, str]]:
    for place, letter in enumerate(word[1:] if grouped else word[1:2], start=2):
        if letter in _TAKES_VALUE:
            yield letter, word[place:].removeprefix("=") or next(rest, "")
            return
        yield letter, "1"


def _note_directives(found: dict[str, str], directives: str) -> None:
    for directive in directives.lower().split(","):
        name, _, value = directive.partition("=")
        found["odirect" if name.endswith((".odirect", "useo_direct")) else name] = value or "1"
