"""The blank-separated tables of IOR's text, whose lines a terminal or a mail may have wrapped."""

from functools import lru_cache

from iorig.programs.ior.parsing.numbers import real

_SPELLINGS = (("Op grep", " "), ("Std Dev", "StdDev"), (" (", "("))
_TEXT_COLUMNS = frozenset(("access", "Operation", "API"))
_NO_VALUE = frozenset(("NA", "-"))
_SUMMARY_TITLES = frozenset(
    """Max(MiB) Min(MiB) Mean(MiB) StdDev Max(OPs) Min(OPs) Mean(OPs) Mean(s) Stonewall(s)
    Stonewall(MiB) Test# #Tasks tPN reps fPP reord reordoff reordrand seed segcnt blksiz xsize
    aggs(MiB) aggsize API RefNum""".split()  # noqa: SIM905
)
_RESULT_TITLES = frozenset(
    """bw(MiB/s) IOPS Latency(s) block(KiB) xfer(KiB) open(s) wr/rd(s) close(s) total(s)
    iter""".split()  # noqa: SIM905
)
_TITLES = _SUMMARY_TITLES | _RESULT_TITLES
_MOST_TITLES = 64


class Columns:
    """Pairs the cells of a row with the titles of its table."""

    def __init__(self, header: str) -> None:
        self.titles = _titles(header)
        self.is_summary = self.titles[0] == "Operation"

    def extend(self, line: str) -> bool:
        """Takes `line` as the rest of the header, if that is what it is."""
        if line.startswith(("-", "write ", "read ")):
            return False
        titles, more = self.titles, _titles(line)
        if titles[-1] + more[0] in _TITLES:
            titles, more = (*titles[:-1], titles[-1] + more[0]), more[1:]
        elif more[0] not in _TITLES:
            return False
        self.titles = (titles + more)[:_MOST_TITLES]
        return True

    def cells(self, row: str) -> dict[str, str] | None:
        """None while the row is incomplete."""
        cells = row.split(None, len(self.titles))
        if len(cells) < len(self.titles):
            return None
        named = dict(zip(self.titles, cells, strict=False))
        # Two headers that ran together repeat the first title.
        named[self.titles[0]] = cells[0]
        return named

    def join(self, start: str, line: str) -> str | None:
        """The row with its next line, where the break may have split a number."""
        for row in (start + line, f"{start} {line}"):
            cells = row.split()
            glued = len(row) == len(start) + len(line)
            if (not glued or len(cells) == len(self.titles)) and self._fit(cells):
                return row
        return None

    def _fit(self, cells: list[str]) -> bool:
        return all(
            title in _TEXT_COLUMNS or cell in _NO_VALUE or real(cell) is not None
            for title, cell in zip(self.titles, cells, strict=False)
        )


@lru_cache(maxsize=16)
def _titles(header: str) -> tuple[str, ...]:
    for spelt, meant in _SPELLINGS:
        header = header.replace(spelt, meant)
    return tuple(header.split()[:_MOST_TITLES]) or ("",)
