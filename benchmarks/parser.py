"""Shows that parsing, importing and loading take time in proportion to their input.

Each case runs at two sizes, and prints the CPU time per unit at the larger over that at the
smaller. 1 is linear; a quadratic cost would give 8. The inputs are made up.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from iorig import registry
from iorig.results.measuring import Measurer
from iorig.tools.importing.arranging import arrange
from iorig.tools.importing.contents import Contents, Source
from iorig.tools.runs import read_results

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from results.samples import BOTH, HEADER, SampleRun, ior_json, ior_text

GROWTH = 8
LIMIT = 2
ROUNDS = 10
ARMS = ("POSIX", "PDI")
LAUNCH = ior_text(BOTH * 3)
CSV_HEADER = "access,bw(MiB/s),block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),total(s),iter\n"
TEXTS = {
    "text, many runs": lambda n: LAUNCH * n,
    "text, one long run": lambda n: ior_text(BOTH * 3 * n),
    "JSON": lambda n: ior_json(tests=n),
    "JSON on one line": lambda n: ior_json(tests=n, indent=None),
    "IOR's CSV": lambda n: CSV_HEADER + "write,1.5,4,4,0.1,1,0.1,1.2,0\n" * 3 * n,
    "JUBE table": lambda n: "nodes,WRbw,hint\n" + "".join(f"1,2.5,h{i}\n" for i in range(3 * n)),
    "strings that never end": lambda n: '"a": "' * 500 * n,
    "a row that never ends": lambda n: f"api : POSIX\n{HEADER}\nwrite 1" + "\n1" * 50 * n,
    "one line of blanks": lambda n: f"Command line : {' ' * 10_000 * n}x bw",
}


def cpu_seconds(work, tries):
    times = []
    for _ in range(tries):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def import_text(text):
    arrange(
        [(Source(name="sample", stdout=""), Contents.of(text, ""))], Measurer(registry.programs())
    )


def loading(folder, points):
    run = SampleRun(folder / str(points), arms=ARMS, points=points, rounds=ROUNDS)
    for point in range(points):
        for number in range(1, ROUNDS + 1):
            for arm in range(len(ARMS)):
                run.launch(LAUNCH, point=point, round=number, arm=arm)
    return partial(read_results, run.directory)


def is_linear(name, small, large, tries=2):
    small_s, large_s = cpu_seconds(small, tries), cpu_seconds(large, tries)
    ratio = large_s / GROWTH / small_s
    print(f"{name:<24}{small_s:8.3f} s{large_s:8.3f} s{ratio:8.2f}", flush=True)
    return ratio <= LIMIT


def main():
    print(f"{'':<24}{'1x':>10}{f'{GROWTH}x':>10}{'ratio':>8}")
    linear = [
        is_linear(name, partial(import_text, make(200)), partial(import_text, make(200 * GROWTH)))
        for name, make in TEXTS.items()
    ]
    points = 105
    with tempfile.TemporaryDirectory() as folder:
        small, large = loading(Path(folder), points), loading(Path(folder), points * GROWTH)
        rows = points * GROWTH * ROUNDS * len(ARMS) * len(BOTH) * 3
        linear.append(is_linear(f"loading {rows:,} rows", small, large, tries=1))
    sys.exit(0 if all(linear) else f"a ratio exceeds {LIMIT}")


if __name__ == "__main__":
    main()
