"""The answer for imported IO500 results: the score as it was printed, and each phase."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.report.blocks import Answer, KeyFigure, Section, Table
from iorig.report.study import Study
from iorig.report.wording import UNKNOWN, count, difference, listed, number

ANSWER = "io500"
_NOTE = "io500"
_PARTS = ("bandwidth", "metadata", "total")
_UNITS = (" GiB/s", " kIOPS", "")
_IN_IO500S_UNITS = {"MiB/s": (1024, "GiB/s"), "ops/s": (1000, "kIOPS")}


class Check(Struct, frozen=True, kw_only=True):
    """A printed score beside the geometric means of the phases, which are no IO500 score."""

    mode: str
    printed: tuple[float, ...]
    """Bandwidth, metadata and total, as are the means."""
    means: tuple[float | None, ...]
    agrees: bool | None
    """None if the file does not say which phases count, or if one of them is no rate."""
    total_is_product: bool
    invalid: bool


class Outcome(Struct, frozen=True, kw_only=True):
    """Of one run of IO500, besides its phases."""

    source: str
    version: str
    scores: list[Check]
    absent: list[str]
    unfinished: str

    def notes(self) -> dict[str, str]:
        return {_NOTE: msgspec.json.encode(self).decode()}

    @property
    def printed(self) -> str:
        if not self.scores:
            return "no score"
        score = self.scores[0]
        return f"{'an invalid' if score.invalid else 'a'} score of {_digits(score.printed[-1])}"

    def problems(self) -> Iterator[str]:
        if self.unfinished:
            yield f"It ends during {self.unfinished}."
        if self.absent:
            yield f"It has no figure for {listed(self.absent)}."
        for each in self.scores:
            if each.invalid:
                yield f"IO500 marked its {each.mode} score as invalid."
            if each.agrees is False:
                cause = (
                    "Its total is the product of its two parts, as in IO500's first scripts."
                    if each.total_is_product
                    else "Check whether lines were edited or lost."
                )
                yield (
                    f"The printed {each.mode} score ({_parts(each.printed)}) disagrees with the "
                    f"geometric means of its phases ({_parts(each.means)}). {cause}"
                )


def _digits(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.6f}"


def _parts(values: tuple[float | None, ...]) -> str:
    return ", ".join(f"{name} {_digits(value)}" for name, value in zip(_PARTS, values, strict=True))


def _outcomes(findings: Findings) -> list[Outcome]:
    notes = dict.fromkeys(each.notes.get(_NOTE) for each in findings.results.measurements)
    return [msgspec.json.decode(each, type=Outcome) for each in notes if each]


def _printed(outcomes: list[Outcome]) -> str:
    if len(outcomes) == 1:
        return outcomes[0].printed
    totals = sorted(each.scores[0].printed[-1] for each in outcomes if each.scores)
    scores = f"scores from {_digits(totals[0])} to {_digits(totals[-1])}" if totals else "no score"
    return f"{scores} in {count(len(outcomes), 'result')}"


def _score_section(outcomes: list[Outcome]) -> Section:
    headings = ["Result", "Part", "Printed by IO500", "Geometric mean of the phases"]
    rows = [
        [each.source, f"{score.mode} {part}", _digits(printed) + unit, _digits(mean) + unit]
        for each in outcomes
        for score in each.scores
        for part, unit, printed, mean in zip(
            _PARTS, _UNITS, score.printed, score.means, strict=True
        )
    ]
    caption = "The means are iorig's check of the printed figures. They are not IO500 scores."
    table = Table(headings=headings, rows=rows, numeric=headings[2:], caption=caption)
    problems = [f"{each.source}: {problem}" for each in outcomes for problem in each.problems()]
    return Section("What IO500 printed", [*[table] * bool(rows), *problems])


def _phases(findings: Findings) -> dict[str, Cell]:
    """Empty if results of several sizes give a phase several points."""
    cells = [cell for cell in findings.measured_cells if _NOTE in cell.sample.notes]
    phases = {cell.sample.parameters["phase"]: cell for cell in cells}
    return phases if len(phases) == len(cells) else {}


def _figure(cell: Cell | None) -> str:
    if not (cell and cell.median):
        return "absent"
    unit = cell.metric.shown.unit
    divisor, unit = _IN_IO500S_UNITS.get(unit, (1, unit))
    return f"{number(cell.median / divisor, digits=4)} {unit}"


def _cache_mark(cell: Cell | None) -> str:
    return " *" if cell and "cached" in cell.flags else ""


def _flags(cell: Cell) -> str:
    return ", ".join(code for code in cell.flags if code != "unpaired")


def _fast(findings: Findings) -> Iterator[str]:
    phases = _phases(findings)
    for name, cell in phases.items():
        if "cached" not in cell.flags:
            continue
        write = phases.get(name.replace("-read", "-write")) if cell.access == "read" else None
        if write and write.median and cell.median and cell.median > write.median:
            times = number(cell.median / write.median, digits=2)
            yield f"{name} ran at {times} times its write rate, so a cache may have served it."
        else:
            yield f"A cache may have served {name}."


def _answer(findings: Findings) -> Answer:
    outcomes = _outcomes(findings)
    agreements = {score.agrees for each in outcomes for score in each.scores[:1]}
    check = ", which disagrees with the phases" if False in agreements else ""
    return Answer(
        sentence=f"IO500 printed {_printed(outcomes)}{check}",
        key_figures=[
            KeyFigure(name, _figure(cell), _flags(cell)) for name, cell in _phases(findings).items()
        ],
        method=" ".join(
            [*(outcomes[0].problems() if len(outcomes) == 1 else ()), *_fast(findings)]
        ),
        expected_flags=["cached"] * bool(_phases(findings)),
        minor_flags=["unpaired", "unsynced"],
        sections=[_score_section(outcomes)],
        draws_metric=bool(_phases(findings)),
        data={"io500": outcomes},
    )


def _side_by_side(first: Findings, second: Findings) -> Answer:
    before, after = _phases(first), _phases(second)
    ratios = {
        name: metric.cost(new.median) / metric.cost(old.median)
        for name, new in after.items()
        if (old := before.get(name)) and old.median and new.median
        for metric in [new.metric.shown]
    }
    rows = [
        [
            name,
            *(_figure(cell) + _cache_mark(cell) for cell in (before.get(name), after.get(name))),
            difference(ratios[name]) if name in ratios else "",
        ]
        for name in before | after
    ]
    headings = ["Phase", "First", "Second", "Difference"]
    caption = "Each phase of the two results. One that did not run is absent."
    if any(map(_cache_mark, [*before.values(), *after.values()])):
        caption += " * A cache may have served it."
    table = Table(headings=headings, rows=rows, numeric=headings[1:], caption=caption)
    outcomes = _outcomes(first), _outcomes(second)
    sentence = f"IO500 printed {_printed(outcomes[0])}, and then {_printed(outcomes[1])}"
    moved = {name: max(ratio, 1 / ratio) for name, ratio in ratios.items() if ratio != 1}
    if most := max(moved, key=moved.__getitem__, default=""):
        sentence += f"; {most} changed most, and is {difference(ratios[most])}"
    return Answer(
        sentence=sentence,
        table=table if before and after else None,
        sections=[_score_section([*outcomes[0], *outcomes[1]])],
    )


def _appendix(findings: Findings) -> list[Section]:
    """For a result that was imported together with other output."""
    if not findings.results.manifest.imported_from or findings.parameter("answer") == ANSWER:
        return []
    return [_score_section(_outcomes(findings))]


STUDY = Study(answer=_answer, side_by_side=_side_by_side, appendix=_appendix)
