"""Verdicts on simulated rates, whose true median is known."""

import math
import random

import pytest
from msgspec.structs import replace

from iorig.analysis.targets import Rates, fewest_rounds, standings
from iorig.model.target import RateUnit, Target

TARGET = Target(workload="w", operation="o", at_least=100, unit=RateUnit("B/s", "bytes", 1))
MOST_ROUNDS = 40


def even(chance):
    return chance.lognormvariate(0, 0.1)


def skewed(chance):
    """Its median is 1 too, but contention takes far more than luck gives."""
    size = abs(chance.gauss(0, 1))
    return math.exp(0.02 * size if chance.random() < 0.5 else -0.5 * size)


def until_decided(medians, noise, chance, **changes):
    """The targets share one point, so each is looked at again until all are settled."""
    judged = [replace(each, **changes) for each in standings([TARGET] * len(medians), [])]
    values = [[] for _ in medians]
    for done in range(1, MOST_ROUNDS + 1):
        for own, median in zip(values, medians, strict=True):
            own.append(median * noise(chance))
        rates = (Rates(own, [False] * done) for own in values)
        judged = [replace(each, rates=own) for each, own in zip(judged, rates, strict=True)]
        if not any(each.is_worth_a_round(MOST_ROUNDS - done) for each in judged):
            break
    return [each.verdict for each in judged], done


def share_wrong(medians, noise, runs=200, **changes):
    """At the target itself, either verdict is counted as wrong."""
    chance, right = random.Random(1), {1: "pass", -1: "fail", 0: "undecided"}
    truths = [right[(each > 100) - (each < 100)] for each in medians]
    outcomes = (until_decided(medians, noise, chance, **changes)[0] for _ in range(runs))
    wrong = (
        any(v not in (t, "undecided") for v, t in zip(o, truths, strict=True)) for o in outcomes
    )
    return sum(wrong) / runs


@pytest.mark.parametrize("noise", [even, skewed])
@pytest.mark.parametrize("medians", [[100], [100] * 8, [99.9, 100.1, 99, 101, 95, 105]], ids=str)
def test_at_most_one_run_in_twenty_has_any_wrong_verdict(medians, noise):
    assert share_wrong(medians, noise) <= 0.05


def test_that_would_not_hold_if_each_target_had_the_whole_chance():
    assert share_wrong([100] * 30, even, runs=100, level=0.05) > 0.05


def test_clear_cases_are_decided_in_the_first_round_that_can():
    verdicts, rounds = until_decided([150, 60, 200], even, random.Random(1))
    assert (verdicts, rounds) == (["pass", "fail", "pass"], fewest_rounds(3))
    assert [fewest_rounds(each) for each in (1, 3, 13)] == [7, 9, 11]


def standing(values, flattered):
    return replace(standings([TARGET], [])[0], rates=Rates(values, flattered))


def test_flattered_rounds_fail_a_target_but_never_pass_one():
    assert standing([50] * 7, [True] * 7).verdict == "fail"
    above = standing([500] * 7, [True] * 7)
    assert (above.verdict, above.is_withheld) == ("undecided", True)
    assert not above.is_worth_a_round(left=50)


def test_one_flattered_round_delays_a_pass():
    assert standing([500] * 8, [True] + [False] * 7).is_worth_a_round(left=50)
    assert standing([500] * 12, [True] + [False] * 11).verdict == "pass"


def test_a_rate_that_equals_its_target_is_not_above_it():
    assert standing([100] * 20, [False] * 20).verdict == "undecided"
