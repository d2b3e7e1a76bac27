"""The targets file, as a spreadsheet saves it or a person types it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.target import RateUnit, Target
from iorig.system.units import MIB, format_size
from iorig.system.warning import warn
from iorig.tools.importing.locales import decimal_mark, read_number
from iorig.tools.importing.title_units import split_unit
from iorig.tools.targets.rates import rate_unit, required_unit, split_amount

LARGEST_FILE_BYTES = MIB
MOST_TARGETS = 1000

_DELIMITERS = ",;\t|"
_TITLES = {
    "workload": ("workload", "test", "benchmark"),
    "operation": ("operation", "access", "phase", "op"),
    "at_least": ("atleast", "minimum", "min", "target", "required"),
    "nodes": ("nodes", "node", "nodecount", "numberofnodes", "clientnodes"),
    "unit": ("unit", "units"),
}
_REQUIRED = ("workload", "operation", "at_least")
_LARGEST = ("", "-", "n/a", "all", "max", "largest")
_SUMS = ("total", "sum")
_ONE_GROUP = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_USUAL_GROUP_MARKS = {",": ",", ";": "."}
"""By the delimiter."""
_A_RATE = re.compile(r"\d.{0,30}(?:/\s*s|ps\b|per s)", re.IGNORECASE)

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class _Header:
    delimiter: str
    titles: list[str]
    places: dict[str, int]
    unit: str
    """The one in the title of `at_least`."""

    def cell(self, cells: list[str], name: str) -> str:
        place = self.places.get(name, len(cells))
        return cells[place] if place < len(cells) else ""


@dataclass(frozen=True)
class _Entry:
    """A target whose number is not yet read, since that depends on the others."""

    line: int
    workload: str
    operation: str
    nodes: int | None
    digits: str
    unit: RateUnit

    @property
    def group_mark(self) -> str:
        """That of `50,000 ops/s`. Nobody asks for thousandths of an operation."""
        match = _ONE_GROUP.fullmatch(self.digits)
        return match[1] if match and self.unit.of == "operations" and self.unit.size == 1 else ""


def read_targets(path: Path) -> list[Target]:
    try:
        header, rows = _table(_text(path))
        entries = list(_entries(header, rows, path))
        if not entries:
            raise InputError("it has titles but no targets. Add a row such as stream,write,40 GB/s")
        if len(entries) > MOST_TARGETS:
            raise InputError(f"it has {len(entries):,} targets, and the limit is {MOST_TARGETS:,}.")
        targets = list(_targets(_ungrouped(entries, header.delimiter), header.delimiter))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    used = header.places.values()
    if unused := [each for place, each in enumerate(header.titles) if each and place not in used]:
        warn(f"{path}: these columns were left out: {', '.join(map(repr, unused))}.")
    return targets


@contextmanager
def on_line(line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {line}: {error}") from error


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}. Check the path.") from error
    if len(content) > LARGEST_FILE_BYTES:
        limit = format_size(LARGEST_FILE_BYTES)
        raise InputError(f"it is larger than the limit of {limit}. Save only the targets, as CSV.")
    if b"\0" in content:
        raise InputError("it is a workbook, or text in UTF-16. Save it as CSV in UTF-8.")
    return content.decode("utf-8-sig", errors="replace")


def _table(text: str) -> tuple[_Header, Iterator[Row]]:
    """What stands above the titles is passed over, unless it looks like a target."""
    for delimiter in _DELIMITERS:
        rows, above = _rows(text, delimiter), list[Row]()
        for line, cells in rows:
            if header := _header(line, cells, delimiter):
                for early, each in above:
                    if sum(map(bool, each)) >= len(_REQUIRED) and any(map(_A_RATE.search, each)):
                        raise InputError(f"line {early} is above the titles. Move it below them.")
                return header, rows
            above.append((line, cells))
    raise InputError(
        "no line has the titles workload, operation and at_least. Put them above the targets, "
        "with commas, semicolons or tabs between them."
    )


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            inner = (each for cell in cells for each in cell.split("\n")[1:])
            if any(each.count(delimiter) > 1 and re.search(r"\d", each) for each in inner):
                raise csv.Error("a cell runs on into the rows below it")
            if any(cells):
                yield line, [" ".join(cell.split()) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Look for a quote that is not closed.") from error


def _header(line: int, titles: list[str], delimiter: str) -> _Header | None:
    if len(titles) < len(_REQUIRED):
        return None
    named = [_name_and_unit(title) for title in titles]
    places: dict[str, list[int]] = {}
    for column, spellings in _TITLES.items():
        own = [place for place, (name, _) in enumerate(named) if name == spellings[0]]
        if found := own or [place for place, (name, _) in enumerate(named) if name in spellings]:
            places[column] = found
    if not all(column in places for column in _REQUIRED):
        return None
    for column, found in places.items():
        if len(found) > 1:
            both = " and ".join(repr(titles[place]) for place in found)
            raise InputError(f"line {line}: {both} could each be `{column}`. Keep only one.")
    first = {column: found[0] for column, found in places.items()}
    return _Header(delimiter, titles, first, named[first["at_least"]][1])


def _name_and_unit(title: str) -> tuple[str, str]:
    name, unit = split_unit(title)
    *words, last = re.split(r"[ _]", title)
    if words and rate_unit(last):
        name, unit = " ".join(words).removesuffix(" in"), last
    return re.sub(r"[\W_]", "", name.casefold()), unit


def _entries(header: _Header, rows: Iterator[Row], path: Path) -> Iterator[_Entry]:
    last = None
    for line, cells in rows:
        filled = [cell for cell in cells if cell.strip("-=:+ ")]
        if again := _header(line, cells, header.delimiter):
            header, last = again, None
        elif not filled or filled[0].startswith("#"):
            continue
        elif _is_remark(filled):
            warn(f"{path}: line {line} holds no target, and was left out: {filled[0][:60]!r}")
        else:
            with on_line(line):
                last = _entry(line, cells, header, last)
            yield last


def _is_remark(filled: list[str]) -> bool:
    """A heading, a footnote or a spreadsheet's sum. Nothing that may be a target is passed over."""
    first = filled[0]
    if len(filled) == 1:
        return not (_A_RATE.search(first) or first[0].isdigit())
    return first.casefold() in _SUMS and filled[1][0].isdigit()


def _entry(line: int, cells: list[str], header: _Header, above: _Entry | None) -> _Entry:
    shown, titles = header.delimiter.join(cells), header.titles
    if any(cells[len(titles) :]):
        raise InputError(
            f"{shown!r} has {len(cells)} cells under {len(titles)} titles. "
            f"Put quotes around any value that holds {header.delimiter!r}."
        )
    workload, operation, value = (header.cell(cells, name) for name in _REQUIRED)
    nodes = _nodes(header.cell(cells, "nodes"))
    # A cell that was merged with the one above is saved empty.
    if above and not workload:
        workload = above.workload
        if above.nodes and not header.cell(cells, "nodes"):
            raise InputError(
                f"{shown!r} may mean nodes={above.nodes}, as above, or the largest point. "
                "Fill in its workload and its nodes."
            )
    for name, cell in zip(_REQUIRED, (workload, operation, value), strict=True):
        if not cell:
            raise InputError(f"{shown!r} has no {name}. Fill it in, or delete the row.")
    if not (amount := split_amount(value)):
        raise InputError(f"{value!r} is no rate. Write it as in '40 GB/s' or '50000/s'.")
    unit = _unit(amount, header.cell(cells, "unit"), header.unit)
    return _Entry(line, workload, operation, nodes, amount[0], unit)


def _nodes(cell: str) -> int | None:
    if cell.casefold() in _LARGEST:
        return None
    digits = cell.casefold().removesuffix("s").removesuffix("node").strip()
    number = (
        None if _ONE_GROUP.fullmatch(digits) else read_number(digits, max(".,", key=digits.rfind))
    )
    if not (number and number > 0 and number.is_integer()):
        raise InputError(f"nodes is {cell!r}. Give a whole number, or nothing for the largest.")
    return int(number)


def _unit(amount: tuple[str, str], in_column: str, in_title: str) -> RateUnit:
    digits, own = amount
    if own.lower() in ("k", "m", "thousand", "million"):
        own, in_column = f"{own} {in_column or in_title}".strip(), ""
    written = own or in_column or in_title
    unit = required_unit(written, f"{digits} {written}".strip())
    if own and in_column and required_unit(in_column, f"{digits} {in_column}").size != unit.size:
        raise InputError(f"'{digits} {own}' stands beside the unit {in_column!r}. Keep only one.")
    return unit


def _ungrouped(entries: list[_Entry], delimiter: str) -> list[_Entry]:
    """`50,000 ops/s` shows what the comma in `1,200 MB/s` is, unless it also marks decimals."""
    mark = _USUAL_GROUP_MARKS.get(delimiter)
    is_shown = any(each.group_mark == mark for each in entries)
    grouped = rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^{mark}\d]\d+)?"
    if not (mark and is_shown) or any(
        mark in each.digits and not re.fullmatch(grouped, each.digits) for each in entries
    ):
        return entries
    return [replace(each, digits=each.digits.replace(mark, "")) for each in entries]


def _targets(entries: list[_Entry], delimiter: str) -> Iterator[Target]:
    others = [each for each in entries if not each.group_mark]
    # In a column that shows three decimals throughout, 500,000 may well be 500.
    padded = {each.digits[-4] for each in others if re.search(r"[.,]\d{3}$", each.digits)}
    trusted = {"", ","} if delimiter == "," else {"", ",", "."}
    unsure = [each for each in entries if not each.group_mark or each.group_mark in padded]
    unsure += [each for each in entries if each.group_mark not in trusted | padded]
    # Between commas a point is a decimal point, but nobody would type 12.500 for 12.5.
    ends_in_zero = any(
        _ONE_GROUP.fullmatch(each.digits) and each.digits[-1] == "0" for each in unsure
    )
    mark = decimal_mark(
        ((each.line, each.digits) for each in unsure),
        "," if delimiter == "," and not ends_in_zero else ";",
    )
    for each in entries:
        digits = each.digits if each in unsure else each.digits.replace(each.group_mark, "")
        value = read_number(digits, mark)
        if value is None or not 0 < value < math.inf:
            raise InputError(f"line {each.line}: {each.digits!r} is no number above 0. Correct it.")
        yield Target(
            workload=each.workload,
            operation=each.operation,
            at_least=value,
            unit=each.unit,
            nodes=each.nodes,
            line=each.line,
        )
