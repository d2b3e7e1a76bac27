"""Families of comparisons with made-up noise, judged and stopped by iorig's own functions."""

import math
import random
from dataclasses import dataclass, field

from iorig.analysis.levels import judge_family
from iorig.analysis.sequences import FEWEST_ROUNDS, ConfidenceSequence
from iorig.analysis.stopping import Rounds, worth_a_round

NOISES = ("normal", "heavy-tailed", "drifting")
MOST_ROUNDS = 20
MARGIN_PERCENT = 5


class Machine:
    """The logarithm of how much longer than usual each launch takes. `noise` is that of a pair."""

    def __init__(self, kind, seed, noise=0.05):
        self.kind, self.chance, self.deviation = kind, random.Random(seed), noise / math.sqrt(2)
        self.load = 0.0

    def launch(self):
        chance = self.chance
        if self.kind == "heavy-tailed":
            # Student's t with three degrees of freedom, scaled to the same variance.
            return chance.gauss(0, self.deviation) / math.sqrt(chance.gammavariate(1.5, 2))
        if self.kind == "drifting":
            self.load += chance.gauss(0.01, self.deviation / 2)
            return self.load + chance.gauss(0, self.deviation * math.sqrt(0.85))
        return chance.gauss(0, self.deviation)

    def round(self):
        """Of the arm and of the baseline, launched in a random order."""
        launches = [self.launch(), self.launch()]
        return launches if self.chance.random() < 0.5 else launches[::-1]


@dataclass
class Comparison:
    effect: float
    values: list = field(default_factory=list)
    verdict: str = "inconclusive"
    found_at: float = math.inf
    """The first round after which it was called slower or faster."""

    @property
    def is_false(self):
        return self.verdict == "faster" or (self.verdict == "slower" and not self.effect)


def simulate(machine, effects, *, stops=True):
    """Comparisons go in twos, like a point's write and read: they share luck and stop together."""
    family = [Comparison(effect) for effect in effects]
    points = running = list(zip(family[::2], family[1::2], strict=True))
    sequences = {}
    while running:
        for point in running:
            shared = machine.round()
            for each in point:
                arm, baseline = shared if machine.chance.random() < 0.5 else machine.round()
                each.values.append(math.log1p(each.effect) + arm - baseline)
                sequences[id(each)] = ConfidenceSequence(each.values)
        if len(family[0].values) < FEWEST_ROUNDS:
            continue
        looked = list(sequences.values())
        for each, ruling in zip(family, judge_family(looked, MARGIN_PERCENT), strict=True):
            each.verdict = ruling.verdict
            if each.verdict in ("slower", "faster"):
                each.found_at = min(each.found_at, len(each.values))
        rounds = [Rounds(len(each.values), MOST_ROUNDS) for each in family]
        wanted = (
            worth_a_round(looked, rounds, MARGIN_PERCENT) if stops else [r.left for r in rounds]
        )
        running = [point for i, point in enumerate(points) if any(wanted[2 * i : 2 * i + 2])]
    return family


def mixed(size):
    """A quarter of the points at each effect."""
    return [(0, 0.05, 0.2, 0.5)[index * 4 // size] for index in range(size)]


def false_alarm_rate(kind, size, runs):
    """The share of runs without any effect that show a difference after any of their rounds."""
    families = (simulate(Machine(kind, seed), [0] * size, stops=False) for seed in range(runs))
    return sum(any(each.found_at < math.inf for each in own) for own in families) / runs
