"""What the PDI backend adds to a transfer: time over the POSIX backend, and allocations.

With the stand-in this is our own share of a measured overhead, and says nothing about PDI's.
The arms run in shuffled rounds on tmpfs. PDI is initialised once, so that only transfers differ.
A launch counts with its best repetition, and a figure is the median over rounds.
"""

import random
import re
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _engine import MIB, TMPFS, best_bandwidth, build_preload, run_engine, stay_on_one_core

TARGET_MICROSECONDS = 1.0
TRANSFERS = 500
REPETITIONS = 100
ROUNDS = 7
ACCESSES = ("write", "read")
PROBE = Path(__file__).resolve().parent.parent / "tests/native/probes/allocations.c"


def microseconds_per_transfer(api: str, transfer: int, path: Path) -> dict[str, float]:
    shape = ("-t", transfer, "-b", transfer * TRANSFERS, "-i", REPETITIONS)
    output = run_engine("-a", api, *shape, "--pdi.init=once", "-E", "-k", "-o", path).stdout
    return {access: 1e6 * transfer / MIB / best_bandwidth(output, access) for access in ACCESSES}


def allocations_per_transfer(path: Path, probe: Path) -> float:
    done = run_engine("-a", "PDI", "-t", 8, "-b", 8 * TRANSFERS, "-o", path, preload=probe)
    counts = [int(count) for count in re.findall(r"allocations (\d+)", done.stderr)]
    write, read = counts[-2 * TRANSFERS : -TRANSFERS], counts[-TRANSFERS:]
    return (write[-1] - write[0] + read[-1] - read[0]) / (2 * TRANSFERS - 2)


def main() -> int:
    stay_on_one_core()
    order, worst = random.Random(1), 0.0
    print(*re.findall(r"runtime: [^)]*", run_engine("-h").stdout))
    print("transfer  access  POSIX µs  PDI/POSIX  added µs")
    with TemporaryDirectory(dir=TMPFS) as scratch, TemporaryDirectory() as build:
        path = Path(scratch) / "data"
        for transfer in (8, 4096):
            rounds = [
                {api: microseconds_per_transfer(api, transfer, path) for api in apis}
                for apis in (order.sample(["POSIX", "PDI"], 2) for _ in range(ROUNDS))
            ]
            for access in ACCESSES:
                pairs = [(times["POSIX"][access], times["PDI"][access]) for times in rounds]
                base = statistics.median(posix for posix, _ in pairs)
                ratio = statistics.median(pdi / posix for posix, pdi in pairs)
                added = statistics.median(pdi - posix for posix, pdi in pairs)
                worst = max(worst, added)
                print(f"{transfer:<8}  {access:<6}  {base:>8.3f}  {ratio:>9.3f}  {added:>8.3f}")
        allocations = allocations_per_transfer(path, build_preload(PROBE, Path(build)))
    print(f"Allocations per transfer: {allocations:g}")
    print(f"Target: at most {TARGET_MICROSECONDS:g} µs added, and no allocation.")
    return 0 if worst <= TARGET_MICROSECONDS and allocations == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
