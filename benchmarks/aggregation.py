"""Does the aggregation library beat stock MPI-IO, never lose to it, and plan in linear time?

Two ranks write and read each pattern in one launch per stock component, through the library and
past it, in alternating order. Times run from open to close. The library has its default settings,
but for the promise of a sole writer, which lets it rewrite gaps as ROMIO does.
The file is in /dev/shm, or in the folder given as the argument.
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from iorig.analysis.estimates import Estimate
from iorig.analysis.sequences import ConfidenceSequence

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build" / "aggregation-benchmarks"
COMPONENTS = {
    "ROMIO": ["--mca", "io", "^ompio"],
    "OMPIO": ["--mca", "io", "ompio"],
    # On two ranks OMPIO chooses `individual`, which does not aggregate.
    "OMPIO with vulcan": ["--mca", "io", "ompio", "--mca", "fcoll", "vulcan"],
}
RANKS, PAIRS, MIB = 2, 10, 1 << 20
GAIN, FLOOR = 1.5, 0.95
PLANNED_RANKS = (48, 96, 192, 384, 768)


class Pattern(NamedTuple):
    size: int
    regions: int
    spacing: int = 0
    calls: int = 1
    strided_memory: int = 0
    strided_file: int = 1

    def key(self) -> str:
        return ",".join(map(str, self))

    def mib(self) -> float:
        return RANKS * self.size * self.regions * self.calls / MIB


HEADLINES = {"256 B": Pattern(256, 65536), "256 B, gaps of 128": Pattern(256, 65536, 128)}
PATTERNS = HEADLINES | {
    "8 B": Pattern(8, 65536),
    "256 B, gaps in memory too": Pattern(256, 16384, 128, strided_memory=1),
    "256 B, gaps in memory only": Pattern(256, 16384, 128, strided_memory=1, strided_file=0),
    "256 B, gaps of 8 KiB": Pattern(256, 1024, 8192),
    "256 B, 2,048 in each call": Pattern(256, 2048, calls=24),
    "256 B, 256 in each call": Pattern(256, 256, calls=128),
    "256 B, 4 in each call": Pattern(256, 4, calls=1024),
    "256 B, one call of 1 MiB": Pattern(256, 2048),
    "256 B, one call of 4 MiB": Pattern(256, 8192),
    "512 B": Pattern(512, 32768),
    "1 KiB": Pattern(1024, 8192),
    "4 KiB": Pattern(4096, 2048),
    "64 KiB": Pattern(65536, 128),
    "contiguous, 4 KiB a call": Pattern(4096, 1, calls=1024, strided_file=0),
    "contiguous": Pattern(16 * MIB, 1, strided_file=0),
}


class Result(NamedTuple):
    taken: bool
    stock_s: float
    ours_s: float
    speedup: Estimate


def output_of(*command: object) -> list[list[str]]:
    root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    text = subprocess.check_output(list(map(str, command)), env=os.environ | root, text=True)
    return [line.split() for line in text.splitlines()]


def sweep(component: list[str], path: Path) -> dict[tuple[str, str], Result]:
    launcher = ["mpirun", "-n", RANKS, *component, "--mca", "pml", "ob1"]
    launcher += ["-x", "IORIG_AGGREGATION_SOLE_WRITER=1"]
    keys = [pattern.key() for pattern in PATTERNS.values()]
    pairs = defaultdict(list)
    for key, access, *numbers in output_of(*launcher, BUILD / "sweep", path, PAIRS, *keys):
        pairs[key, access].append(tuple(map(float, numbers)))
    return {
        name: Result(
            any(taken for taken, _, _ in rows),
            statistics.median(stock for _, stock, _ in rows),
            statistics.median(ours for _, _, ours in rows),
            ConfidenceSequence(math.log(stock / ours) for _, stock, ours in rows).estimate().exp(),
        )
        for name, rows in pairs.items()
    }


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def report_speed(folder: str) -> bool:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        results = {name: sweep(value, Path(scratch) / "data") for name, value in COMPONENTS.items()}
    print(f"MiB/s stock and ours, and the speed-up with its 95% interval ({PAIRS} pairs, {folder})")
    print("The library is promised a sole writer, so it rewrites gaps.")
    print(f"{'':44}" + "".join(f"{'over ' + name:37}" for name in COMPONENTS))
    losses = []
    for title, pattern in PATTERNS.items():
        for access in ("write", "read"):
            found = {name: results[name][pattern.key(), access] for name in COMPONENTS}
            cells = "".join(
                f"{pattern.mib() / r.stock_s:5.0f} {pattern.mib() / r.ours_s:5.0f} "
                f"{r.speedup.value:5.2f} ({r.speedup.low:5.2f} to {r.speedup.high:5.2f})   "
                for r in found.values()
            )
            taken = any(result.taken for result in found.values())
            print(f"{title:27} {access:5} {'taken' if taken else 'passed on':9} {cells}")
            losses += [
                f"{title} {access} ({n})" for n, r in found.items() if r.speedup.high < FLOOR
            ]
    met = not losses
    for title, pattern in HEADLINES.items():
        gain = min(results[name][pattern.key(), "write"].speedup.value for name in COMPONENTS)
        print(f"{title}: writes {gain:.2f}x the best stock, of {GAIN}x: {verdict(gain >= GAIN)}")
        met &= gain >= GAIN
    print(f"Significantly below {FLOOR}x: {', '.join(losses) or 'none'}: {verdict(not losses)}")
    return met


def report_planning() -> bool:
    seconds = {int(n): float(s) for n, s in output_of(BUILD / "planning", *PLANNED_RANKS)}
    print("Planning per rank: " + ", ".join(f"{s * 1e6:.1f} us at {n}" for n, s in seconds.items()))
    slope = statistics.linear_regression(
        [math.log(n) for n in seconds], [math.log(s) for s in seconds.values()]
    ).slope
    # A tenth is allowed for noise; n log n over this range would give 1.19.
    print(f"It grows as ranks^{slope:.2f}: {verdict(slope <= 1.1)}")
    return slope <= 1.1


def main() -> int:
    output_of("cmake", "-S", HERE / "aggregation", "-B", BUILD)
    output_of("cmake", "--build", BUILD, "-j2")
    fast = report_speed(sys.argv[1] if len(sys.argv) > 1 else "/dev/shm")
    return 0 if report_planning() and fast else 1


if __name__ == "__main__":
    sys.exit(main())
