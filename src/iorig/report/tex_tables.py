"""Tables in LaTeX, of any width and length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from iorig.report.blocks import Table
from iorig.report.manuscript import cell_text
from iorig.report.tex import WIDEST_WORD_EM, escaped, shortened, title_text, width_em

SIDEWAYS = r"\begin{landscape}"
# In the tables' type, which is \footnotesize.
_UPRIGHT_EM, _SIDEWAYS_EM, _GAP_EM = 58.0, 84.0, 0.95
_MOST_LINES_IN_A_CELL, _ROWS_KEPT_TOGETHER = 30, 4
_MOST_SHARED_COLUMNS, _LONGEST_SHARED_CELL = 5, 60


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: Sequence[str]
    numeric: bool

    @cached_property
    def natural_em(self) -> float:
        """With no cell wrapped."""
        return max([self.least_em, *map(width_em, set(self.cells))])

    @cached_property
    def least_em(self) -> float:
        """A number stays on a line with its unit, and an interval takes two lines at most."""
        pieces = [1.0, *(1.15 * width_em(word) for word in self.heading.split())]
        for cell in set(self.cells):
            whole, words = width_em(cell), cell.split()
            if self.numeric:
                pieces.append(whole if len(words) < 4 else 0.6 * whole)
            pieces += map(width_em, words)
        return min(max(pieces), WIDEST_WORD_EM)


def tables(table: Table) -> Iterator[str]:
    """One too wide for the page is turned sideways, and then split, with its rows numbered."""
    columns = [
        _Column(heading, [cell_text(row[index]) for row in table.rows], heading in table.numeric)
        for index, heading in enumerate(table.headings)
    ]
    caption = table.caption
    if len(table.rows) > 1 and _spare_em(columns, _UPRIGHT_EM) < 0:
        same = [
            each
            for each in columns
            if len(set(each.cells)) == 1 and 0 < len(each.cells[0]) <= _LONGEST_SHARED_CELL
        ][:_MOST_SHARED_COLUMNS]
        columns = [each for each in columns if each not in same] or columns
        shared = "; ".join(f"{each.heading}: {each.cells[0]}" for each in same)
        caption += f" In every row, {shared}." * bool(same)
    if _spare_em(columns, _UPRIGHT_EM) >= 0:
        yield "\n".join(_table(columns, caption, _UPRIGHT_EM))
        return
    yield SIDEWAYS
    for index, part in enumerate(_parts(columns)):
        yield "\n".join(_table(part, "Further columns. " * bool(index) + caption, _SIDEWAYS_EM))
    yield r"\end{landscape}"


def _parts(columns: list[_Column]) -> list[list[_Column]]:
    if _spare_em(columns, _SIDEWAYS_EM) >= 0:
        return [columns]
    numbers = _Column("Row", [str(n + 1) for n in range(len(columns[0].cells))], numeric=True)
    parts = [[numbers]]
    for column in columns:
        if _spare_em([*parts[-1], column], _SIDEWAYS_EM) < 0:
            parts.append([numbers])
        parts[-1].append(column)
    return parts


def _spare_em(columns: Sequence[_Column], line_em: float) -> float:
    return line_em + _GAP_EM - sum(each.least_em + _GAP_EM for each in columns)


def _widths_em(columns: Sequence[_Column], line_em: float) -> list[float]:
    """The columns that need little get all of it, and the others share the rest."""
    widths, spare = [each.least_em for each in columns], _spare_em(columns, line_em)
    needs = sorted((each.natural_em - widths[n], n) for n, each in enumerate(columns))
    for served, (need, index) in enumerate(needs):
        widths[index] += (given := min(need, spare / (len(needs) - served)))
        spare -= given
    return widths


def _table(columns: Sequence[_Column], caption: str, line_em: float) -> Iterator[str]:
    widths = _widths_em(columns, line_em)
    kinds = "".join(
        f">{{\\ragged{'left' if each.numeric else 'right'}\\arraybackslash}}p{{{width:.2f}em}}"
        for each, width in zip(columns, widths, strict=True)
    )

    def row(cells: Sequence[str], style: str = "") -> str:
        # No cell can break across pages.
        fitted = (
            shortened(cell, int(len(cell) * width * _MOST_LINES_IN_A_CELL / (width_em(cell) or 1)))
            for cell, width in zip(cells, widths, strict=True)
        )
        return " & ".join(style + escaped(each) for each in fitted) + r" \\"

    head = [r"\hline", row([each.heading for each in columns], r"\bfseries "), r"\hline"]
    yield f"{{\\footnotesize\\begin{{longtable}}{{@{{}}{kinds}@{{}}}}"
    yield f"\\caption[]{{{title_text(caption)}}}\\\\"
    yield from [*head, r"\endfirsthead", *head, r"\endhead", r"\hline\endfoot"]
    rows = list(zip(*(each.cells for each in columns), strict=True))
    for index, cells in enumerate(rows, start=1):
        near_an_end = 0 < min(index, len(rows) - index) < _ROWS_KEPT_TOGETHER
        is_low = all(width_em(x) < 4 * width for x, width in zip(cells, widths, strict=True))
        yield row(cells) + "*" * (near_an_end and is_low)
    yield r"\end{longtable}}"
