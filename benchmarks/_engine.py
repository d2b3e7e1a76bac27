"""Runs one task of iorig-bench, for the benchmarks of the native code."""

import os
import subprocess
import sys
from pathlib import Path

ENGINE = Path(sys.executable).with_name("iorig-bench")
TMPFS = "/dev/shm"
MIB = 1 << 20


def run_engine(
    *flags: object, preload: Path | None = None, program: Path = ENGINE
) -> subprocess.CompletedProcess[str]:
    variables = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_ess_singleton_isolated": "1"}
    if preload:
        variables["LD_PRELOAD"] = str(preload)
    command = [program, *map(str, flags)]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=True
    )


def best_bandwidth(output: str, access: str) -> float:
    """In MiB/s, over the repetitions."""
    return float(output.split(f"Max {access.title()}:")[1].split()[0])


def build_preload(source: Path, folder: Path) -> Path:
    library = folder / f"{source.stem}.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


def stay_on_one_core() -> None:
    """Children inherit it, so that every arm meets the same caches."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
