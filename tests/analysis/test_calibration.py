"""Seeded simulations: do the stated error rates hold on a machine that misbehaves?"""

import math

import numpy as np
import pytest

from iorig.analysis.estimates import Measured, paired_shift, pool, standard_error, unpaired_shift
from iorig.analysis.verdicts import judge, more_pairs

TRIALS = 1000


def paired_ratio(times):
    return paired_shift([math.log(own / other) for own, other in times]).exp()


def allowed(rate, trials):
    """Three standard errors of the simulation above the stated rate."""
    return rate + 3 * math.sqrt(rate * (1 - rate) / trials)


def shuffled_rounds(chance, rounds, *, slowdown=1.0, noise=0.03, decimals=9):
    """Times of (arm, baseline), under drift, outliers, and a penalty for going first."""
    drift = np.linspace(0, 0.5, 2 * rounds) + np.cumsum(chance.normal(0, noise / 3, 2 * rounds))
    times = np.exp(drift + chance.normal(0, noise, 2 * rounds))
    times *= np.where(chance.random(2 * rounds) < 0.05, chance.uniform(2, 10, 2 * rounds), 1)
    in_order = times.reshape(rounds, 2) * [1.02, 1]
    return np.round(chance.permuted(in_order, axis=1) * [slowdown, 1], decimals).tolist()


@pytest.mark.parametrize("decimals", [9, 1], ids=["exact", "tied"])
@pytest.mark.parametrize("rounds", [6, 10, 30])
def test_an_arm_is_seldom_called_different_from_itself(rounds, decimals):
    chance = np.random.default_rng(rounds)
    verdicts = [
        judge(paired_ratio(shuffled_rounds(chance, rounds, decimals=decimals)), margin_percent=0)
        for _ in range(TRIALS)
    ]
    different = verdicts.count("slower") + verdicts.count("faster")
    assert different / TRIALS <= allowed(0.05, TRIALS)


def test_a_known_slowdown_is_recovered():
    chance = np.random.default_rng(1)
    ratios = [paired_ratio(shuffled_rounds(chance, 30, slowdown=1.15)) for _ in range(TRIALS)]
    assert np.median([ratio.value for ratio in ratios]) == pytest.approx(1.15, abs=0.003)
    missed = np.mean([not ratio.low <= 1.15 <= ratio.high for ratio in ratios])
    assert 0.02 < missed <= allowed(0.05, TRIALS)
    assert np.mean([judge(ratio, 5) == "slower" for ratio in ratios]) > 0.9


@pytest.mark.parametrize(("points", "rounds"), [(2, 10), (6, 10), (20, 6)])
def test_the_pooled_interval_covers_the_true_cost(points, rounds):
    chance, trials, missed = np.random.default_rng(points), 300, 0
    for _ in range(trials):
        shifts = [
            paired_shift(20 + chance.standard_t(3, rounds) * 2 ** (point % 4))
            for point in range(points)
        ]
        pooled = pool(
            [Measured(s.value, standard_error(s.low, s.high, rounds), rounds) for s in shifts]
        )
        missed += not pooled.low <= 20 <= pooled.high
    assert missed / trials <= allowed(0.05, trials)


def test_two_like_runs_are_seldom_called_different():
    chance = np.random.default_rng(2)
    shifts = [unpaired_shift(*chance.standard_t(2, (2, 10))) for _ in range(TRIALS)]
    assert 0.02 < np.mean([not s.low <= 0 <= s.high for s in shifts]) <= allowed(0.05, TRIALS)


@pytest.mark.parametrize("slowdown", [1.0, 1.05])
def test_the_advised_rounds_settle_most_inconclusive_verdicts(slowdown):
    chance, settled = np.random.default_rng(3), []

    def rounds(number):
        return list(np.exp(chance.normal(0, 0.07, (number, 2))) * [slowdown, 1])

    for _ in range(200):
        pilot = rounds(10)
        if judge(ratio := paired_ratio(pilot), 5) == "inconclusive":
            longer = pilot + rounds(more_pairs(ratio, 10, 5))
            settled.append(judge(paired_ratio(longer), 5) != "inconclusive")
    assert len(settled) > 100
    assert np.mean(settled) > 0.5
