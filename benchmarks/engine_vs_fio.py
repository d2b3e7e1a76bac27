"""iorig-bench -a POSIX against fio's psync engine: one task, one file, on tmpfs.

Every arm overwrites and then reads the same file, in shuffled rounds. fio runs with its
per-call clocks and buffer scrambling off, which is its fastest. A ratio is the median over rounds.
The arm without lseek shows what IOR's extra call costs.
"""

import json
import random
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from _engine import MIB, TMPFS, best_bandwidth, build_preload, run_engine, stay_on_one_core

TARGET = 0.98
# fio counts whole milliseconds, so a pass must be long.
FILE_BYTES = 1024 * MIB
ROUNDS = {"4k": 7, "1m": 9}
ACCESSES = ("write", "read")


def fio(path: Path, transfer: str) -> dict[str, float]:
    shared = (
        f"--filename={path} --size={FILE_BYTES} --bs={transfer} --ioengine=psync --thread "
        "--overwrite=1 --invalidate=0 --fadvise_hint=0 --gtod_reduce=1 --scramble_buffers=0 "
        "--disk_util=0 --stonewall --output-format=json"
    )
    jobs = [flag for access in ACCESSES for flag in (f"--name={access}", f"--rw={access}")]
    done = subprocess.run(["fio", *shared.split(), *jobs], capture_output=True, check=True)
    results = json.loads(done.stdout)["jobs"]
    return {job["jobname"]: job[job["jobname"]]["bw_bytes"] / MIB for job in results}


def engine(path: Path, transfer: str, preload: Path | None = None) -> dict[str, float]:
    flags = ("-a", "POSIX", "-t", transfer, "-b", FILE_BYTES, "-E", "-k", "-o", path)
    output = run_engine(*flags, preload=preload).stdout
    return {access: best_bandwidth(output, access) for access in ACCESSES}


def measure(path: Path, transfer: str, no_lseek: Path) -> dict[str, list[dict[str, float]]]:
    arms = {
        "fio": lambda: fio(path, transfer),
        "engine": lambda: engine(path, transfer),
        "no lseek": lambda: engine(path, transfer, no_lseek),
    }
    rounds: dict[str, list[dict[str, float]]] = {name: [] for name in arms}
    order = random.Random(1)
    for _ in range(ROUNDS[transfer]):
        for name in order.sample(list(arms), len(arms)):
            rounds[name].append(arms[name]())
    return rounds


def main() -> int:
    stay_on_one_core()
    met = True
    print("transfer  access  fio MiB/s  engine/fio  without lseek")
    with TemporaryDirectory(dir=TMPFS) as scratch, TemporaryDirectory() as build:
        path = Path(scratch) / "data"
        no_lseek = build_preload(Path(__file__).with_name("no_lseek.c"), Path(build))
        engine(path, "1m")
        for transfer in ROUNDS:
            rounds = measure(path, transfer, no_lseek)
            for access in ACCESSES:
                base = [result[access] for result in rounds["fio"]]
                ratio, without_lseek = (
                    statistics.median(r[access] / b for r, b in zip(rounds[arm], base, strict=True))
                    for arm in ("engine", "no lseek")
                )
                note = ""
                if ratio < TARGET:
                    note = "short, through lseek" if without_lseek >= TARGET else "short"
                met &= max(ratio, without_lseek) >= TARGET
                print(
                    f"{transfer:<8}  {access:<6}  {statistics.median(base):>9.0f}  "
                    f"{ratio:>10.3f}  {without_lseek:>13.3f}  {note}".rstrip()
                )
    print(f"Target: engine/fio at least {TARGET}, but for what lseek costs.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
