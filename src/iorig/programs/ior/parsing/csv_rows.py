"""IOR's own CSV, as it prints it under `-O summaryFormat=CSV`."""

from iorig.programs.ior.parsing.numbers import integer, real
from iorig.programs.ior.parsing.prefixes import Line
from iorig.programs.ior.parsing.records import Output, Phase, Rounding, Run
from iorig.system.units import KIB, MIB

_HEADER = "access,bw(MiB/s),"
_TIMES = ("open(s)", "wr/rd(s)", "close(s)", "total(s)")
# Some builds print these in the titles alone, or in the rows alone.
_LAST_TITLES = ("numTasks", "iter")


def read_csv(lines: list[Line], output: Output) -> list[Run]:
    runs: list[Run] = []
    titles: list[str] = []
    last_shape, last_place = None, (0, False)
    for number, line in lines:
        if _HEADER in line:
            printed = line[line.index(_HEADER) :].strip().split(",")
            titles, last_shape = list(dict.fromkeys([*printed, *_LAST_TITLES])), None
        elif titles and line.lstrip().startswith(("write,", "read,")):
            cells = dict(zip(titles, line.strip().split(","), strict=False))
            if not (phase := _phase(cells)):
                output.skipped.append(f"line {number}: the row is incomplete")
                continue
            shape = integer(cells.get("numTasks")), _size(cells, "xfer"), _size(cells, "block")
            # Within one run, repetitions count up, and each one writes before it reads.
            place = integer(cells.get("iter")) or 0, phase.access == "read"
            if shape != last_shape or place <= last_place:
                runs.append(_run(*shape))
            runs[-1].phases.append(phase)
            last_shape, last_place = shape, place
    for run in runs:
        run.segments = pieces_moved(run, (run.tasks or 0) * (run.block_bytes or 0))
    return runs


def _phase(cells: dict[str, str]) -> Phase | None:
    rate, opening, transfer, closing, total = (real(cells.get(t)) for t in ("bw(MiB/s)", *_TIMES))
    if rate is None or total is None:
        return None
    return Phase(
        access=cells["access"],
        bw_mib_s=rate,
        iops=real(cells.get("IOPS")),
        open_s=opening,
        xfer_s=transfer,
        close_s=closing,
        total_s=total,
    )


def _size(cells: dict[str, str], name: str) -> int | None:
    """IOR's sizes are multiples of 8, which undoes most of its rounding to KiB."""
    kib = real(cells.get(f"{name}(KiB)"))
    return round(kib * KIB / 8) * 8 if kib and 0 < kib < 2**63 else None


def _run(tasks: int | None, transfer_bytes: int | None, block_bytes: int | None) -> Run:
    return Run(
        engine="ior",
        tasks=tasks or None,
        transfer_bytes=transfer_bytes,
        block_bytes=block_bytes,
        rounding=Rounding.FOUR_DECIMALS,
    )


def pieces_moved(run: Run, piece_bytes: int) -> int | None:
    """None unless every phase moved the same whole number, which a time limit prevents."""
    counts: set[int | None] = set()
    for phase in run.phases:
        total = phase.total_s or 0
        count = phase.bw_mib_s * total * MIB / piece_bytes if piece_bytes else 0
        if not 0.5 < count < 2**63 or total <= 0:
            return None
        error = count * run.rounding.error(0) * (1 / phase.bw_mib_s + 1 / total) * 2
        counts.add(round(count) if abs(count - round(count)) <= error < 0.5 else None)
    return counts.pop() if len(counts) == 1 else None
