"""What the command itself costs: per launch, to plan the full matrix, and to print its help.

A launch here only replays an engine's output, so that what is left is iorig: planning, folders,
parsing and records. The same commands in a plain loop are the yardstick.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(sys.executable).parent
POINTS, ARMS = 12, 2
RECIPE = """<jube><benchmark name="replayed" outpath="out">
  <parameterset name="study">
    <parameter name="arm">a,b</parameter>
    <parameter name="baseline">a</parameter>
    <parameter name="size">{sizes}</parameter>
    <parameter name="point">size</parameter>
    <parameter name="command">{command}</parameter>
  </parameterset>
  <step name="launch"><use>study</use><do>$command</do></step>
</benchmark></jube>"""


def seconds(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return time.perf_counter() - start


def median_seconds(count: int, *command: object) -> float:
    return statistics.median(seconds(*command) for _ in range(count))


def added_per_launch(folder: Path, rounds: int) -> float:
    command = f"cat {folder}/output"
    recipe = folder / "replayed.xml"
    recipe.write_text(RECIPE.format(sizes=",".join(map(str, range(POINTS))), command=command))
    launches = POINTS * ARMS * rounds
    run = ["run", recipe, "--out", folder / f"run-{rounds}", "--rounds", rounds, "--no-report"]
    with_iorig = seconds(BIN / "iorig", *run)
    plain = sum(seconds("bash", "-c", command) for _ in range(launches))
    added = (with_iorig - plain) / launches
    print(f"{launches:>5} launches: iorig adds {added * 1e3:.1f} ms to each (target: 20 ms)")
    return added


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        engine = [BIN / "iorig-bench", "-i", "3", "-o", folder / "data"]
        (folder / "output").write_bytes(subprocess.check_output(engine))
        few, many = (added_per_launch(folder, rounds) for rounds in (10, 100))
    print(f"per launch, 2,400 over 240: {many / few:.2f} (target: no more than 1)")

    python = median_seconds(9, sys.executable, "-c", "pass")
    help_s = median_seconds(9, BIN / "iorig", "--help")
    print(f"iorig --help: {help_s:.2f} s, {help_s / python:.1f} x an empty Python (target: 0.3 s)")
    plan_s = median_seconds(3, BIN / "iorig", "plan", "pdi-overhead", "--scale", "full")
    print(f"iorig plan at full scale: {plan_s:.1f} s")


if __name__ == "__main__":
    main()
