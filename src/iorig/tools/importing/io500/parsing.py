"""The parser of IO500's summary and of its result.txt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_NUMBER = r"(\d{1,15}(?:[.,]\d{1,15})?(?:e[-+]\d\d?)?|[.,]\d{1,15})"
_UNIT = r"([GM]i?B/s|k?iops|score)"
PHASE_NAME = r"(?:ior|mdtest|mdworkbench|find|concurrent)(?:[-_][a-z0-9]{1,16}){0,4}"
# Each is searched for, since a launcher or a logger may put something before every line.
_BANNER = re.compile(r"IO500\s+version\s+(\S{1,80})(?:\s+\((\w+)\))?", re.I)
_RESULT = re.compile(
    rf"\[(RESULT[-\w]{{0,12}}|\s{{0,12}})\s?\]\s+(?:(?:BW|IOPS)\s+phase\s+\d+\s+)?({PHASE_NAME})"
    rf"\s+{_NUMBER}\s*{_UNIT}(?:\s*:\s*time\s+{_NUMBER}\s*seconds)?",
    re.I,
)
_SCORE = re.compile(
    rf"\[SCORE(X?)[-\w\s]{{0,12}}\]\s+Bandwidth\s+{_NUMBER}\s*{_UNIT}\s*:\s*IOPS\s+{_NUMBER}\s*"
    rf"{_UNIT}\s*:\s*TOTAL\s+{_NUMBER}",
    re.I,
)
_BEGUN = re.compile(r"\[(?:RESULT|SCORE)[-\w ]{0,12}\]\s+\S", re.I)
_SECTION = re.compile(r"(?:\d{1,9}:|[\s>])*\[([\w-]{1,64})\]\s*$")
_PAIR = re.compile(r"(?:\d{1,9}:|[\s>])*([\w-]{1,32})\s*=\s*(.*)")
_SIGN = re.compile(r"\[RESULT|\[SCORE|IO500\s+version|t_start\s*=|score\s*=", re.I)
_INVALID = re.compile(r"\[INVALID\]|-invalid\]|ERROR INVALID|test phases invalid", re.I)
_DATA_ERRORS = re.compile(r"Errors \(\d+\) occur", re.I)
# The script divided MiB/s by 1024, and wrote GB/s.
_IN_THOUSANDS = {"mb/s": 1 / 1024, "mib/s": 1 / 1024, "iops": 1 / 1000}


class Printed(NamedTuple):
    """A figure in GiB/s or kIOPS."""

    value: float
    step: float
    """Its last digit, by which it may differ from the true value."""

    def matches(self, other: "Printed") -> bool:
        return abs(self.value - other.value) <= max(self.step, other.step)


@dataclass
class Phase:
    name: str
    rate: Printed
    seconds: float | None = None
    scored: bool | None = None
    """Only the summary tells."""
    invalid: bool = False
    data_errors: bool = False
    rate_at_limit: float | None = None
    command: str = ""
    started: str = ""


@dataclass
class Score:
    bandwidth: Printed
    metadata: Printed
    total: Printed
    invalid: bool = False


@dataclass
class Result:
    """One run of IO500. What its files do not say is None or empty."""

    version: str = ""
    extended: bool = False
    tasks: int | None = None
    phases: dict[str, Phase] = field(default_factory=dict)
    """Those that ended, also at zero."""
    score: Score | None = None
    extended_score: Score | None = None
    invalid: bool = False
    unfinished: str = ""
    """The phase in which the file ends."""
    skipped: list[str] = field(default_factory=list)


def phase_name(text: str) -> str:
    """In today's spelling: `ior-rnd4K-write`."""
    name = text.lower().replace("_", "-")
    return re.sub(r"(?<=\d)(k|mb)\b", lambda unit: unit[0].upper(), name)


def parse_results(text: str) -> list[Result]:
    """Finds each result among any other output. One that is printed twice is found twice."""
    if not _SIGN.search(text):
        return []
    lines = text.splitlines()
    cut = "" if text.endswith(("\n", "\r")) else lines[-1]
    found = [*_summaries(lines, cut), *_records(lines, cut)]
    return [each for each in found if each.phases or each.unfinished or each.skipped]


def _printed(text: str, unit: str = "") -> Printed:
    digits, _, exponent = text.lower().replace(",", ".").partition("e")
    scale = 10.0 ** int(exponent or 0) * _IN_THOUSANDS.get(unit.lower(), 1)
    return Printed(float(digits) * scale, 10.0 ** -len(digits.partition(".")[2]) * scale)


def _is_whole(number: str) -> bool:
    """IO500's program prints every rate with six decimals."""
    return bool(re.match(r"\d+[.,]\d{6}", number))


def _summaries(lines: list[str], cut: str) -> list[Result]:
    results = [Result()]
    for line in lines:
        result = results[-1]
        if banner := _BANNER.search(line):
            results.append(Result(version=banner[1], extended=banner[2] == "extended"))
        elif row := _RESULT.search(line):
            phase = Phase(
                name=phase_name(row[2]),
                rate=_printed(row[3], row[4]),
                seconds=_printed(row[5]).value if row[5] else None,
                scored=bool(row[1].strip()),
                invalid=bool(_INVALID.search(line)),
            )
            # The script prints each line as the phase ends, and again in its summary.
            if result.score or result.phases.get(phase.name, phase) != phase:
                results.append(result := Result())
            result.phases[phase.name] = phase
        elif (row := _SCORE.search(line)) and not (
            line is cut and _is_whole(row[2]) and not _is_whole(row[6])
        ):
            figures = _printed(row[2], row[3]), _printed(row[4], row[5]), _printed(row[6])
            score = Score(*figures, invalid=result.invalid or bool(_INVALID.search(line)))
            setattr(result, "extended_score" if row[1] else "score", score)
        elif _BEGUN.search(line) and "timestamp" not in line.lower():
            result.skipped.append(" ".join(line.split())[:200])
        elif "test phases invalid" in line:
            result.invalid = True
    return results


@dataclass
class _Section:
    name: str
    pairs: dict[str, str] = field(default_factory=dict)
    invalid: bool = False
    data_errors: bool = False

    def figure(self, key: str) -> Printed | None:
        number = re.match(rf"{_NUMBER}(?!\S)", self.pairs.get(key, ""))
        return _printed(number[1]) if number else None


def _sections(lines: list[str], cut: str) -> Iterator[_Section]:
    """Not by configparser: the file may be cut short, hold errors, or follow another."""
    section = _Section("run")
    for line in lines:
        if title := _SECTION.match(line):
            yield section
            section = _Section(title[1].lower())
        elif (pair := _PAIR.match(line)) and (line is not cut or _is_whole(pair[2])):
            section.pairs[pair[1].lower()] = pair[2].strip()
        if not _BEGUN.search(line):
            section.invalid |= bool(_INVALID.search(line))
            section.data_errors |= bool(_DATA_ERRORS.search(line))
    yield section


def _records(lines: list[str], cut: str) -> list[Result]:
    results = [Result()]
    for section in _sections(lines, cut):
        result, pairs, name = results[-1], section.pairs, phase_name(section.name)
        if name == "run":
            tasks = section.figure("procs")
            results.append(
                Result(
                    version=pairs.get("version", ""),
                    extended=pairs.get("mode") == "extended",
                    tasks=int(tasks.value) if tasks else None,
                )
            )
        elif name in ("score", "scorex"):
            bandwidth, metadata, total = map(section.figure, ("bw", "md", "score"))
            if bandwidth and metadata and total:
                score = Score(bandwidth, metadata, total, section.invalid)
                setattr(result, "score" if name == "score" else "extended_score", score)
        elif not re.fullmatch(PHASE_NAME, section.name):
            continue
        elif rate := section.figure("score"):
            if name in result.phases:
                results.append(result := Result())
            result.phases[name] = _phase(name, rate, section)
        elif "t_start" in pairs and "t_end" not in pairs:
            result.unfinished = name
    return results


def _phase(name: str, rate: Printed, section: _Section) -> Phase:
    seconds = section.figure("t_delta")
    at_limit = section.figure("throughput-stonewall") or section.figure("rate-stonewall")
    return Phase(
        name=name,
        rate=rate,
        seconds=seconds.value if seconds else None,
        invalid=section.invalid,
        data_errors=section.data_errors,
        rate_at_limit=at_limit.value if at_limit else None,
        command=section.pairs.get("exe", ""),
        started=section.pairs.get("t_start", "").replace(" ", "T"),
    )
