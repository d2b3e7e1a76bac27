"""What a page is made of. All text is plain: the page and the plots escape it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from iorig.analysis.cells import Cell
from iorig.analysis.estimates import Estimate
from iorig.analysis.verdicts import Judgement, Tally, Verdict
from iorig.model.doubts import Flag

NO_VERDICT = "no verdict"
_PART_OF_THE_METHOD = "Nothing: it is part of this study's method."


@dataclass(frozen=True)
class Sample:
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Series:
    name: str
    """Series of one name have one colour and marker throughout a figure."""
    samples: Sequence[Sample]
    dashed: bool = False
    drawn: Literal["both", "line", "markers"] = "both"


@dataclass(frozen=True, kw_only=True)
class LineChart:
    title: str
    caveats: Sequence[str]
    x_label: str
    y_label: str
    x_ticks: dict[float, str]
    series: Sequence[Series]
    spread: str = ""
    """What a legend calls the bar from a sample's `low` to its `high`."""
    log_x: bool = True
    y_reach: float = 0
    """The axis goes at least this high."""
    wide: bool = False
    """It takes the room of two charts."""


@dataclass(frozen=True, kw_only=True)
class BarChart:
    """Counts at whole numbers, with the series side by side."""

    title: str
    caveats: Sequence[str]
    x_label: str
    y_label: str
    series: Sequence[Series]
    y_reach: float = 0


@dataclass(frozen=True)
class RatioRow:
    label: str
    ratio: Estimate | None
    judgement: Judgement
    control: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class RatioChart:
    """Ratios with their intervals, one above the other."""

    title: str
    caveats: Sequence[str]
    x_label: str
    margin_percent: float
    rows: Sequence[RatioRow]


Chart = LineChart | BarChart | RatioChart


@dataclass(frozen=True, kw_only=True)
class Figure:
    caption: str
    charts: Sequence[Chart]
    folded: Sequence[Chart] = ()
    """Shown on request."""


@dataclass(frozen=True)
class Badge:
    text: str
    style: str
    """A judgement, a target's verdict, or `flag`."""

    @classmethod
    def of(cls, verdict: Verdict) -> "Badge":
        if verdict.ratio is None:
            return cls(NO_VERDICT, "flag")
        return cls(verdict.verdict if verdict.paired else "unpaired", verdict.verdict)


@dataclass(frozen=True, kw_only=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str | Badge]]
    numeric: Sequence[str] = ()
    """The headings of the columns that align to the right."""
    caption: str = ""
    prose: bool = False
    """Its cells wrap, and on a phone each row becomes a paragraph."""


@dataclass(frozen=True)
class Listing:
    """Text to copy, such as a command or a file."""

    text: str
    caption: str = ""


Block = str | Figure | Table | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    caveats: Sequence[str] = ()


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What a study makes of a run."""

    sentence: str
    table: Table | None = None
    """It stands right under the sentence, in the terminal too."""
    key_figures: Sequence[KeyFigure] = ()
    notices: Sequence[str] = ()
    """What the answer must not be read without."""
    method: str = ""
    """A sentence on what the study measures on purpose, shown under the key figures."""
    expected_flags: Sequence[str] = ()
    """Those that `method` accounts for. They get no advice."""
    minor_flags: Sequence[str] = ()
    """Those whose advice the terminal leaves to the page."""
    remedy: Callable[[Cell], str] = lambda _: ""
    """What would let a cell pass a target, where the study knows better than the cell's flags."""
    withheld: Sequence[Verdict] = ()
    """Verdicts from which no advice follows. The terminal does not list them."""
    sections: Sequence[Section] = ()
    """They follow the answer, ahead of those that every report has."""
    details: Sequence[Section] = ()
    """They follow the figures that every report has."""
    draws_metric: bool = False
    """Its own figures take the place of those of the metric, which every report has."""
    lists_points: bool = False
    """Its own table takes the place of those of every point and of the time limit."""
    files: dict[str, str] = field(default_factory=dict)
    """Texts to write beside the page, by name."""
    data: dict[str, object] = field(default_factory=dict)
    """Added to the `answer` object of the JSON output."""

    def advice(self, flag: Flag) -> str:
        return _PART_OF_THE_METHOD if flag.code in self.expected_flags else flag.advice


@dataclass(frozen=True, kw_only=True)
class Page:
    title: str
    subtitle: str
    answer: Answer
    caveats: Sequence[str]
    caveat_meanings: Mapping[str, str]
    """Of those that a program defines."""
    tally: Tally
    remarks: Sequence[str]
    """Sentences on how far the answer can be trusted."""
    problems: Sequence[str]
    """What makes the answer incomplete."""
    flags: Sequence[str]
    sections: Sequence[Section]
    method: str = ""
    """A paragraph for a paper, on how the results were measured and judged."""
