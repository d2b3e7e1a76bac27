"""Made-up machines, on which the product's own race is run."""

import itertools
import math
import random

from iorig.analysis.race import Race, Result, Rules
from iorig.model.tuning import Candidate, label_of

NOISE = 0.04


def grid(**levels):
    """Every combination of the levels 1, 2, ... of each name. Level 0 is the recipe's own."""
    candidates = {}
    for values in itertools.product(*(range(count + 1) for count in levels.values())):
        settings = {name: str(each) for name, each in zip(levels, values, strict=True) if each}
        without = {
            name: label_of({other: text for other, text in settings.items() if other != name})
            for name in settings
        }
        candidate = Candidate(settings=settings, without=without, raced=all(values))
        candidates[label_of(settings)] = candidate
    return candidates


def times_of(candidates, landscape):
    """`landscape` takes the levels by name, and gives the time."""
    return {
        arm: landscape(**{name: int(level) for name, level in each.settings.items()})
        for arm, each in candidates.items()
    }


def steady(rng):
    return lambda: rng.gauss(0, NOISE)


def drifting(rng):
    """The machine wanders by 1% from one launch to the next."""
    level = [0.0]

    def noise():
        level[0] += rng.gauss(0, 0.01)
        return level[0] + rng.gauss(0, NOISE)

    return noise


def contended(rng):
    """One launch in twenty takes 1.3 to 3 times as long."""
    return lambda: rng.gauss(0, NOISE) + (rng.random() < 0.05) * math.log(rng.uniform(1.3, 3))


def run_race(candidates, times, seed, machine=steady, idle=None, earlier=(), **rules):
    """An arm whose time is None fails after a second."""
    rng, results = random.Random(f"machine {seed}"), list(earlier)
    noise = machine(rng)
    while step := (race := Race(candidates, Rules(seed=seed, **rules), results)).next_step:
        order = rng.sample(list(step.arms), len(step.arms))
        costs = {arm: math.log(times[arm]) + noise() for arm in order if times[arm]}
        seconds = {arm: math.exp(costs.get(arm, 0)) for arm in order}
        seen = {arm: names for arm, names in (idle or {}).items() if arm in order}
        results.append(Result(step.stage, step.arms, costs, seconds, seen))
    return race


def advised(race):
    return race.finalist if race.verdict == "faster" else "defaults"


def launches(race):
    return sum(len(each.arms) for each in race.results)


def _scattered(rng):
    times = {(a, b): math.exp(rng.uniform(-0.5, 0.3)) for a in range(7) for b in range(7)}
    return lambda a=0, b=0: times[a, b] if a or b else 1


def _bowl(rng):
    x, y = rng.uniform(2.5, 6), rng.uniform(2.5, 6)
    return lambda a=0, b=0: 1 + 0.03 * ((a - x) ** 2 + (b - y) ** 2)


def _ridge(rng):
    """Two settings that have to match, as a buffer and a stripe do."""
    shift = rng.choice([-1, 0, 1])
    return lambda a=0, b=0: (1 + 0.12 * abs(a - b - shift)) * 0.93 ** min(a, b)


def _needle(rng):
    """One combination alone is better, by 20%."""
    best = rng.randint(1, 6), rng.randint(1, 6)
    return lambda a=0, b=0: 1 / 1.2 if (a, b) == best else 1


def _plateau(rng):
    """One setting saturates, and the other does nothing."""
    enough = rng.randint(3, 6)
    return lambda a=0, b=0: 1 + 0.1 * max(enough - a, 0)


def _close_field(rng):
    """All gain much, and they lie 0.5% apart, so that 25 of them are more than 5% off."""
    places = rng.sample(range(36), 36)
    return lambda a=0, b=0: 0.7 * 1.005 ** places[6 * a + b - 7] if a and b else 1


def _four_settings(rng):
    """Three add up, by 8 to 25% each, and one does nothing."""
    gains = [rng.uniform(0.08, 0.25) for _ in range(3)]
    return lambda a=0, b=0, c=0, d=0: math.exp(
        -gains[0] * a / 3 - gains[1] * (b == 2) - gains[2] * (c == 1)
    )


SIX_BY_SIX = {"a": 6, "b": 6}
LANDSCAPES = {
    "scattered": (SIX_BY_SIX, _scattered),
    "bowl": (SIX_BY_SIX, _bowl),
    "ridge": (SIX_BY_SIX, _ridge),
    "needle": (SIX_BY_SIX, _needle),
    "plateau": (SIX_BY_SIX, _plateau),
    "close field": (SIX_BY_SIX, _close_field),
    "four settings": ({"a": 3, "b": 3, "c": 2, "d": 2}, _four_settings),
}


def trials(name, count, machine=steady):
    """Each race, with the time that its advice gives over that of the best candidate."""
    levels, make = LANDSCAPES[name]
    candidates = grid(**levels)
    for seed in range(count):
        times = times_of(candidates, make(random.Random(f"{name} {seed}")))
        race = run_race(candidates, times, seed, machine)
        best = min(times[arm] for arm, each in candidates.items() if each.raced)
        yield race, times[advised(race)] / best
