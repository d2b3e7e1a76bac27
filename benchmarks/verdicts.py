"""How often is a verdict false, and how many rounds does one take? A simulation, not a measurement.

The noise is made up, 5% for a pair of launches. There is a look after every round.
"""

import sys
from pathlib import Path
from statistics import fmean, median

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from simulated_looks import NOISES, Machine, false_alarm_rate, mixed, simulate

RUNS = {12: 400, 240: 60}
LIMIT = 0.05


def meets_the_limit(kind: str, size: int) -> bool:
    alarms = false_alarm_rate(kind, size, RUNS[size])
    runs = (simulate(Machine(kind, seed), mixed(size)) for seed in range(RUNS[size] // 4))
    comparisons = [each for family in runs for each in family]
    false = fmean(each.is_false for each in comparisons if each.verdict in ("slower", "faster"))
    rounds = [
        median(len(each.values) for each in comparisons if each.effect == effect)
        for effect in dict.fromkeys(mixed(size))
    ]
    print(f"{kind:13}{size:12}{alarms:14.1%}{false:19.1%}  {', '.join(f'{n:g}' for n in rounds)}")
    return max(alarms, false) <= LIMIT


if __name__ == "__main__":
    print("Noise         Comparisons  False alarms  False differences  Rounds at 0, 5, 20 and 50%")
    met = [meets_the_limit(kind, size) for kind in NOISES for size in RUNS]
    sys.exit(0 if all(met) else 1)
