"""Does `iorig report` stay under 30 s and 1 GiB on 100,000 rows, and grow linearly?

The runs are simulated: the published matrix of 120 points with more and more rounds, and one point
with thousands of rounds, which is the worst case for the estimates.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from simulated_runs import FULL_MATRIX, Simulation

PARAMETERS = {"answer": "overhead", "published": "cresco-posix-vs-pdi.csv"}
ROWS_IN_A_ROUND = 12
LIMIT_S, LIMIT_MIB = 30, 1024


def measure(matrix: dict[str, list[str]], points: int, rounds: int) -> tuple[int, float]:
    """Prints one line, and returns the rows and the CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(matrix=matrix, rounds=rounds, parameters=PARAMETERS, noise=0.05)
        run = simulation.run_into(Path(folder) / "run")
        command = [Path(sys.executable).with_name("iorig"), "report", run.path]
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        sys.exit("iorig report failed")
    rows, mib = points * rounds * ROWS_IN_A_ROUND, usage.ru_maxrss / 1024
    cpu_seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{rows:7,} rows ({points:3} x {rounds:5,} rounds): {seconds:5.1f} s, "
        f"{seconds / LIMIT_S:.2f} of the limit ({cpu_seconds:.1f} s of CPU); "
        f"{mib:4.0f} MiB, {mib / LIMIT_MIB:.2f} of the limit"
    )
    return rows, cpu_seconds


def main() -> None:
    small_rows, small_seconds = measure(FULL_MATRIX, 120, 7)
    large_rows, large_seconds = measure(FULL_MATRIX, 120, 70)
    measure({"nodes": ["1"]}, 1, 8400)
    growth = (large_seconds / large_rows) / (small_seconds / small_rows)
    print(f"CPU time per row at {large_rows:,} rows over that at {small_rows:,}: {growth:.2f}")
    print("Linear growth is 1.00 or less.")


if __name__ == "__main__":
    main()
