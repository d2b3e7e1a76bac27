"""Does the aggregation library beat stock MPI-IO, never lose to it, and plan in linear time?

Two ranks write, overwrite and read each pattern in one launch per stock component, through the
library and past it, in alternating order. Times run from open to close, and the library has its
default settings. A component that rewrites the gaps of a write can lose others' bytes, so there it
is shown in brackets and sets no target. The file is in /dev/shm, or in the folder given.
"""

import itertools
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from iorig.analysis.estimates import Estimate
from iorig.analysis.sequences import ConfidenceSequence

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build" / "aggregation-benchmarks"
RANKS, PAIRS, MIB = 2, 20, 1 << 20
FLOOR = 0.95
PLANNED_RANKS = (48, 96, 192, 384, 768)
ACCESSES = ("write", "overwrite", "read")


class Component(NamedTuple):
    mca: dict[str, str]
    hints: tuple[str, ...] = ()
    rewrites_gaps: bool = False


COMPONENTS = {
    "ROMIO": Component({"io": "^ompio"}, rewrites_gaps=True),
    "ROMIO, independent": Component(
        {"io": "^ompio"},
        ("romio_cb_write=disable", "romio_ds_write=disable", "romio_cb_read=disable"),
    ),
    # On two ranks OMPIO chooses `individual`, which neither aggregates nor rewrites gaps.
    "OMPIO": Component({"io": "ompio"}),
    "vulcan, own bytes only": Component(
        {"io": "ompio", "fcoll": "vulcan", "fbtl_posix_write_datasieving": "0"}
    ),
}


class Pattern(NamedTuple):
    size: int
    regions: int
    spacing: int = 0
    calls: int = 1
    strided_memory: int = 0
    strided_file: int = 1
    in_row: int = 0
    row: int = 0

    def key(self) -> str:
        return ",".join(map(str, self))

    def leaves_gaps(self, access: str) -> bool:
        return access != "read" and bool(self.spacing and self.strided_file)


GAINS = {"256 B": 2.0, "256 B, gaps of 128": 1.5}
PATTERNS = {
    "256 B": Pattern(256, 65536),
    "256 B, gaps of 128": Pattern(256, 65536, 128),
    "8 B": Pattern(8, 65536),
    "256 B, gaps in memory too": Pattern(256, 16384, 128, strided_memory=1),
    "256 B, gaps in memory only": Pattern(256, 16384, 128, strided_memory=1, strided_file=0),
    "8 B, gaps of 504": Pattern(8, 16384, 504),
    "256 B, gaps of 1.25 KiB": Pattern(256, 8192, 1280),
    "256 B, gaps of 3.75 KiB": Pattern(256, 8192, 3840),
    "256 B, gaps of 8 KiB": Pattern(256, 1024, 8192),
    "256 B, clusters of 8": Pattern(256, 8192, 128, in_row=4, row=24 << 10),
    "256 B, clusters of 32": Pattern(256, 8192, 128, in_row=16, row=96 << 10),
    "256 B, clusters of 256": Pattern(256, 8192, 128, in_row=128, row=768 << 10),
    "256 B, 2,048 in each call": Pattern(256, 2048, calls=24),
    "256 B, 256 in each call": Pattern(256, 256, calls=128),
    "256 B, 4 in each call": Pattern(256, 4, calls=1024),
    "256 B, one call of 1 MiB": Pattern(256, 2048),
    "256 B, one call of 4 MiB": Pattern(256, 8192),
    "256 B, little but open and close": Pattern(256, 1),
    "512 B": Pattern(512, 32768),
    "1 KiB": Pattern(1024, 8192),
    "4 KiB": Pattern(4096, 2048),
    "64 KiB": Pattern(65536, 128),
    "contiguous, 4 KiB a call": Pattern(4096, 1, calls=1024, strided_file=0),
    "contiguous": Pattern(16 * MIB, 1, strided_file=0),
}


class Result(NamedTuple):
    taken: bool
    ours_s: float
    speedup: Estimate


def output_of(*command: object) -> list[list[str]]:
    root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    text = subprocess.check_output(list(map(str, command)), env=os.environ | root, text=True)
    return [line.split() for line in text.splitlines()]


def sweep(component: Component, scratch: Path) -> dict[tuple[str, str], Result]:
    hints = scratch / "hints"
    hints.write_text("".join(f"{hint.replace('=', ' ')}\n" for hint in component.hints))
    launcher = ["mpirun", "-n", RANKS, "-x", f"ROMIO_HINTS={hints}"]
    for name, value in (component.mca | {"pml": "ob1"}).items():
        launcher += ["--mca", name, value]
    program = [BUILD / "sweep", scratch / "data"]
    listed = output_of(*launcher, "-x", "ROMIO_PRINT_HINTS=1", *program, 0, Pattern(1, 1).key())
    in_force = {f"{words[2]}={words[-1]}" for words in listed if words[:2] == ["key", "="]}
    if ignored := set(component.hints) - in_force:
        sys.exit(f"This MPI ignored {' and '.join(sorted(ignored))}, so the comparison is unfair.")
    lines = output_of(*launcher, *program, PAIRS, *(each.key() for each in PATTERNS.values()))
    pairs = defaultdict(list)
    for key, access, *numbers in lines:
        pairs[key, access].append(tuple(map(float, numbers)))
    return {
        name: Result(
            any(taken for taken, _, _ in rows),
            statistics.median(ours for _, _, ours in rows),
            ConfidenceSequence(math.log(stock / ours) for _, stock, ours in rows).estimate().exp(),
        )
        for name, rows in pairs.items()
    }


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def judge(found: Estimate, goal: float) -> str:
    return "undecided" if found.low < goal <= found.high else verdict(found.low >= goal)


def least(speedups: Collection[Estimate]) -> Estimate:
    """The speed-up over the best rival, whichever that is."""
    parts = ("value", "low", "high")
    return Estimate(**{part: min(getattr(each, part) for each in speedups) for part in parts})


def ratio(found: Estimate) -> str:
    interval = "" if found.low is None else f" ({found.low:.2f} to {found.high:.2f})"
    return f"{found.value:.2f}{interval}"


def cell(result: Result, counts: bool) -> str:
    text = ratio(result.speedup)
    return f"{result.ours_s * 1000:6.2f} {text if counts else f'[{text}]':26}"


def report_speed(folder: str) -> bool:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        results = {name: sweep(value, Path(scratch)) for name, value in COMPONENTS.items()}
    print(f"Our milliseconds, and the speed-up with its 95% interval ({PAIRS} pairs, {folder})")
    print(f"{'':53}" + "".join(f"{'over ' + name:33}" for name in COMPONENTS))
    gains = {}
    for (title, pattern), access in itertools.product(PATTERNS.items(), ACCESSES):
        found = {name: results[name][pattern.key(), access] for name in COMPONENTS}
        rivals = {
            name: result.speedup
            for name, result in found.items()
            if not (COMPONENTS[name].rewrites_gaps and pattern.leaves_gaps(access))
        }
        cells = "".join(cell(result, name in rivals) for name, result in found.items())
        taken = any(result.taken for result in found.values())
        print(f"{title:32} {access:9} {'taken' if taken else 'passed on':9} {cells}")
        gains[title, access] = least(rivals.values())
    met = True
    for title, goal in GAINS.items():
        gain = gains[title, "write"]
        print(f"{title}: writes {ratio(gain)} times the best stock, of {goal}: {judge(gain, goal)}")
        met &= gain.value >= goal
    for (title, access), gain in gains.items():
        if gain.value < FLOOR:
            print(f"{title}, {access}: {ratio(gain)}, of {FLOOR}: {judge(gain, FLOOR)}")
    verdicts = Counter(judge(gain, FLOOR) for gain in gains.values())
    print(f"At least {FLOOR}: " + ", ".join(f"{n} {word}" for word, n in verdicts.items()))
    return met and not verdicts["MISSED"]


def report_planning() -> bool:
    seconds = {int(n): float(s) for n, s in output_of(BUILD / "planning", *PLANNED_RANKS)}
    print("Planning per rank: " + ", ".join(f"{s * 1e6:.1f} us at {n}" for n, s in seconds.items()))
    slope = statistics.linear_regression(
        [math.log(n) for n in seconds], [math.log(s) for s in seconds.values()]
    ).slope
    # A tenth is allowed for noise; n log n over this range would give 1.19.
    print(f"It grows as ranks^{slope:.2f}: {verdict(slope <= 1.1)}")
    return slope <= 1.1


def build() -> None:
    output_of("cmake", "-S", HERE / "aggregation", "-B", BUILD)
    output_of("cmake", "--build", BUILD, "-j2")


def main() -> int:
    build()
    fast = report_speed(sys.argv[1] if len(sys.argv) > 1 else "/dev/shm")
    return 0 if report_planning() and fast else 1


if __name__ == "__main__":
    sys.exit(main())
