"""What launchers, loggers and mail programs put around each line of IOR's output.

Such a prefix is learnt from the lines that only IOR prints: whatever stands before those, with
its numbers, dates and log levels left open, is taken off the other lines too.
"""

import re
from collections.abc import Iterable, Iterator

Line = tuple[int, str]
"""With its number in the file."""

_COMMON = re.compile(
    r"(?:(?:\d{1,9}:(?!\d)|\[[\w ,.:@+/-]{1,80}\](?:<std(?:out|err)>)?:?|>"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]{1,16}(?:Z|[+-]\d\d:?\d\d)?:?)\s*){1,8}"
)
_COMMON_STARTS = frozenset("0123456789[>")
_BANNER = "MPI Coordinated Test of Parallel I/O"
_LANDMARK = re.compile(
    r'test filename *[:=] |access[ ,]+bw\(MiB/s\)|Operation +Max ?\(MiB\)|"Command line":|"bwMiB":'
)
_AFTER_BANNER = re.compile(_BANNER + r"([^\r\n]{0,300})")
_AFTER_HEADER = re.compile(r"total\(s\) +iter([^\r\n]{0,300})")
_VARYING = (
    "Mon|Tue|Wed|Thu|Fri|Sat|Sun",
    "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec",
    "AM|PM",
    # Not WARNING or ERROR, with which IOR's own lines begin.
    "TRACE|DEBUG|INFO",
)
_OPEN_WORDS = {word: f"(?:{words})" for words in _VARYING for word in words.split("|")}
_PIECE = re.compile(r"\b([0-9a-f]{4,})\b|([0-9]+)|([A-Za-z]+|\S)")
_DECIMAL, _HEXADECIMAL = "[0-9]+(?![0-9])", "[0-9a-f]+(?![0-9a-f])"
_TIME = re.compile(rf"\d+(?:[-:./T]\d+)+(?:,\d+)?|\d+[mu]?s\b|(?:{'|'.join(_VARYING)}) *\d*|\s")
_LONGEST = 300
_MOST_SHAPES = 32


def bare_lines(text: str) -> list[Line]:
    """The last one is empty if the text ends with a line break."""
    lines = text.splitlines() + [""] * text.endswith(("\n", "\r"))
    if suffix := _suffix(text):
        lines = [suffix.sub("", line) for line in lines]
    # The longest first, as one prefix may begin with another.
    shapes = "|".join(sorted(_shapes(text), key=len, reverse=True))
    if not shapes:
        return list(enumerate(lines, start=1))
    return _untangled(list(_split(lines, shapes)))


def without_common_prefix(line: str) -> str:
    """For the lines of other ranks, and for an excerpt that has nothing to learn from."""
    match = _COMMON.match(line) if line[:1] in _COMMON_STARTS else None
    return line[match.end() :] if match else line


def _shapes(text: str) -> set[str]:
    shapes: set[str] = set()
    for landmark in _LANDMARK.finditer(text):
        before = text[max(landmark.start() - _LONGEST, 0) : landmark.start()]
        prefix = (before + "|").splitlines()[-1][:-1]
        if prefix.strip() and len(prefix) < _LONGEST and not _is_content(prefix, landmark[0]):
            # A prefix that ends in a counter must not eat the number that starts a table's row.
            shapes.add(_shape(prefix) + r"(?!\S)" * prefix.rstrip()[-1].isdigit())
            if len(shapes) == _MOST_SHAPES:
                break
    return shapes


def _is_content(prefix: str, landmark: str) -> bool:
    """JSON may be on one line, and a table may have columns before IOR's own."""
    if landmark.startswith('"'):
        return '"' in prefix or "{" in prefix
    return "," in landmark and prefix.rstrip().endswith(",")


def _suffix(text: str) -> re.Pattern[str] | None:
    """A structured log quotes each line, and goes on after it."""
    banner, header = _AFTER_BANNER.search(text), _AFTER_HEADER.search(text)
    shape = _shape(banner[1]) if banner else ""
    return re.compile(rf"{shape}\s*$") if shape and header and shape == _shape(header[1]) else None


def _shape(text: str) -> str:
    return r"\s*".join(
        _OPEN_WORDS.get(word, re.escape(word)) or (_HEXADECIMAL if hexadecimal else _DECIMAL)
        for hexadecimal, _, word in _PIECE.findall(text)
    )


def _split(lines: Iterable[str], shapes: str) -> Iterator[tuple[str, Line]]:
    """Each line with its sender: its prefix, less the time."""
    leading, inner = re.compile(rf"\s*(?:{shapes})"), re.compile(shapes)
    for number, line in enumerate(lines, start=1):
        prefix = match[0] if (match := leading.match(line)) else ""
        rest = line[len(prefix) :]
        # mpirun tags each piece that it reads, and a piece may end in mid-line.
        if "<stdout>" in rest:
            rest = inner.sub("", rest)
        yield _TIME.sub("", prefix), (number, rest)


def _untangled(lines: list[tuple[str, Line]]) -> list[Line]:
    """Puts runs that printed at the same time, as under pdsh, one after the other."""
    starters = {sender for sender, (_, line) in lines if _BANNER in line}
    if starters != {sender for sender, (_, line) in lines if _LANDMARK.search(line)}:
        return [line for _, line in lines]
    runs: list[list[Line]] = [[]]
    latest: dict[str, list[Line]] = {}
    run = runs[0]
    for sender, line in lines:
        if _BANNER in line[1]:
            # What precedes the first banner belongs to its run.
            if latest:
                runs.append(run := [])
            latest[sender] = run
        # A line with no sender, such as a warning, stays with the line before it.
        run = latest.get(sender, run) if sender else run
        run.append(line)
    return [line for run in runs for line in run]
