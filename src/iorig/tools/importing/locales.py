"""Numbers as a spreadsheet in any locale saves them."""

import re
from collections.abc import Iterable

from iorig.model.errors import InputError

_GROUPED = {
    ",": re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ".": re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_OTHER = {",": ".", ".": ","}
_SPACERS = str.maketrans("\u2212", "-", " '\u00a0\u202f\u2019")


def decimal_mark(cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """The mark that the cells, each with its line, prove. `1,234` alone proves none."""
    proofs: dict[str, tuple[int, str]] = {}
    doubtful = None
    for line, cell in cells:
        mark = max(",.", key=cell.rfind)
        if mark not in cell or not cell[-1].isdigit():
            continue
        if not _GROUPED[mark].fullmatch(cell):
            proofs.setdefault(mark, (line, cell))
        elif cell.count(mark) > 1:
            proofs.setdefault(_OTHER[mark], (line, cell))
        elif mark == "," or delimiter == ";":
            doubtful = doubtful or (line, cell)
    if len(proofs) > 1:
        (line, comma), (other_line, point) = proofs[","], proofs["."]
        raise InputError(
            f"line {line} has a decimal comma ({comma}) and line {other_line} a decimal point "
            f"({point}). Use one of them throughout."
        )
    if doubtful and not proofs:
        line, cell = doubtful
        whole, fraction = re.split("[.,]", cell)
        decimals = fraction[:-1] if fraction.endswith("0") else f"{fraction}0"
        raise InputError(
            f"line {line}: {cell} may have decimals or thousands. Write {whole}{fraction} or "
            f"{whole}.{decimals}, or save the table with no thousands separator."
        )
    return next(iter(proofs), ".")


def read_number(cell: str, mark: str) -> float | None:
    cell = cell.translate(_SPACERS)
    if _GROUPED[_OTHER[mark]].fullmatch(cell):
        cell = cell.replace(_OTHER[mark], "")
    try:
        return float(cell.replace(mark, "."))
    except ValueError:
        return None
