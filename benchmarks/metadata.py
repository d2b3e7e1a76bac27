"""iorig-mdbench against bare loops of the same system calls: one task, on tmpfs.

Both work on the same paths, in shuffled rounds. A ratio is the median over rounds.
Usage: metadata.py [ROUNDS]
"""

import random
import re
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _engine import ENGINE, TMPFS, run_engine, stay_on_one_core

TARGET = 0.95
FILES = 50_000
OPERATIONS = ("create", "stat", "read", "remove")


def mdbench(folder: Path, size: int) -> list[float]:
    flags = ("-F", "-n", FILES, "-w", size, "-e", size, "-d", folder)
    output = run_engine(*flags, program=ENGINE.with_name("iorig-mdbench")).stdout
    return [float(rate) for rate in re.findall(r"File \w+ +: +(\S+)", output)]


def bare(loop: Path, folder: Path, size: int) -> list[float]:
    tree = folder / "test-dir.0-0" / "mdtest_tree.0"
    tree.mkdir(parents=True)
    output = subprocess.check_output([loop, tree, str(FILES), str(size)], text=True)
    tree.rmdir()
    tree.parent.rmdir()
    return [float(rate) for rate in output.split()]


def one_round(
    loop: Path, folder: Path, size: int, *, bare_first: bool
) -> list[tuple[float, float]]:
    """The rates of the bare loop and of iorig-mdbench, for each operation."""
    if bare_first:
        return list(zip(bare(loop, folder, size), mdbench(folder, size), strict=True))
    ours = mdbench(folder, size)
    return list(zip(bare(loop, folder, size), ours, strict=True))


def main(rounds: int = 31) -> int:
    stay_on_one_core()
    order = random.Random(1)
    met = True
    print("bytes  operation  bare loop, 1/s  iorig-mdbench/bare")
    with TemporaryDirectory(dir=TMPFS) as scratch, TemporaryDirectory() as build:
        loop = Path(build) / "loop"
        source = Path(__file__).with_name("metadata_loop.c")
        subprocess.run(["cc", "-O2", "-o", loop, source], check=True)
        for size in (0, 3901):
            results = [
                one_round(loop, Path(scratch), size, bare_first=order.random() < 0.5)
                for _ in range(rounds)
            ]
            for operation, pairs in zip(OPERATIONS, zip(*results, strict=True), strict=True):
                rate = statistics.median(base for base, _ in pairs)
                ratio = statistics.median(ours / base for base, ours in pairs)
                met &= ratio >= TARGET
                print(f"{size:>5}  {operation:<9}  {rate:>14.0f}  {ratio:>18.3f}")
    print(f"Target: at least {TARGET}.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
