"""Does `iorig trend` stay under 30 s on a year of nightly runs?

The runs are simulated: 30 series of five rounds each, with a drop of 30% on the last 20 nights.
With a run directory as its argument, the year is made of copies of that run instead.
"""

import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from iorig.model.rundir import RunDirectory

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from nightly_runs import FIRST_NIGHT, night, nightly_costs

NIGHTS, NIGHTS_OF_THE_DROP, LIMIT_S = 365, 20, 30
MATRIX = {"nodes": ["1", "2", "4"], "transferSize": ["128k", "512k", "1m", "4m", "16m"]}


def simulate(folder: Path) -> None:
    for number, cost in enumerate(nightly_costs(random.Random(1), NIGHTS)):
        dropped = number >= NIGHTS - NIGHTS_OF_THE_DROP
        slowdown, kernel = math.exp(cost) / (0.7 if dropped else 1), "6.1" if dropped else "5.14"
        night(folder, number, slowdown, matrix=MATRIX, rounds=5, versions={"kernel": kernel})


def copy(folder: Path, original: Path) -> None:
    for number in range(NIGHTS):
        run = RunDirectory(Path(shutil.copytree(original, folder / f"night-{number}")))
        created = (FIRST_NIGHT + timedelta(days=number)).isoformat()
        run.save(replace(run.manifest(), created=created))


def measure(folder: Path) -> None:
    command = [Path(sys.executable).with_name("iorig"), "trend", *folder.iterdir(), "--json"]
    launches = len(list(folder.glob("*/launches/*/*")))
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE)
    seconds, times = time.perf_counter() - started, os.times()
    found = json.loads(done.stdout)
    print(
        f"{len(found['runs'])} runs, {len(found['series'])} series, {launches:,} launches: "
        f"{seconds:.1f} s, {seconds / LIMIT_S:.2f} of the limit "
        f"({times.children_user + times.children_system:.1f} s of CPU)\n"
        f"{found['answer']['sentence']}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        if len(sys.argv) > 1:
            copy(Path(name), Path(sys.argv[1]))
        else:
            simulate(Path(name))
        measure(Path(name))


if __name__ == "__main__":
    main()
