"""Seeded simulations, with a look after every round: do the stated error rates hold?"""

import math
from functools import cache
from statistics import median

import pytest
from simulated_looks import NOISES, Machine, false_alarm_rate, mixed, simulate

from iorig.analysis.changes import gate_ratio
from iorig.analysis.levels import gate_level, judge_family
from iorig.analysis.sequences import UnpairedSequence

RUNS = {12: 200, 240: 20}

every_setting = pytest.mark.parametrize(
    ("kind", "size"), [(kind, size) for kind in NOISES for size in RUNS]
)


@cache
def mixed_comparisons(kind, size):
    runs = (simulate(Machine(kind, seed), mixed(size)) for seed in range(RUNS[size] // 4))
    return [each for family in runs for each in family]


@every_setting
def test_where_nothing_differs_few_runs_ever_show_a_difference(kind, size):
    assert false_alarm_rate(kind, size, RUNS[size]) <= 0.05


@every_setting
def test_few_of_the_differences_reported_are_false(kind, size):
    comparisons = mixed_comparisons(kind, size)
    reported = [each for each in comparisons if each.verdict in ("slower", "faster")]
    assert len(reported) >= len(comparisons) / 2
    assert sum(each.is_false for each in reported) / len(reported) <= 0.05


@every_setting
def test_a_fifth_more_is_found_in_seven_rounds(kind, size):
    comparisons = [each for each in mixed_comparisons(kind, size) if each.effect == 0.2]
    assert median(each.found_at for each in comparisons) <= 7
    assert median(len(each.values) for each in comparisons) <= 7


@every_setting
def test_no_point_that_stopped_early_is_left_without_a_verdict(kind, size):
    early = [each for each in mixed_comparisons(kind, size) if len(each.values) < 10]
    assert early and all(each.verdict != "inconclusive" for each in early)


def test_what_cannot_be_decided_is_given_up_at_little_loss():
    def outcome(effect, stops):
        machines = (Machine("normal", seed, noise=0.15) for seed in range(40))
        return [each for own in machines for each in simulate(own, [effect] * 12, stops=stops)]

    assert median(len(each.values) for each in outcome(0, True)) <= 11
    found, findable = (
        sum(each.verdict == "slower" for each in outcome(0.2, stops)) for stops in (True, False)
    )
    assert found >= 0.9 * findable > 200


def two_runs(machine, size, rounds, effect=0, rougher=1):
    return [
        UnpairedSequence(
            [machine.launch() for _ in range(rounds[0])],
            [math.log1p(effect) + rougher * machine.launch() for _ in range(rounds[1])],
        )
        for _ in range(size)
    ]


@pytest.mark.parametrize("rounds", [(4, 4), (5, 20), (8, 20)])
@pytest.mark.parametrize(("kind", "rougher"), [("normal", 1), ("normal", 3), ("heavy-tailed", 1)])
def test_two_like_runs_are_seldom_called_different(kind, rougher, rounds):
    machine = Machine(kind, 1)
    families = [judge_family(two_runs(machine, 12, rounds, 0, rougher), 0) for _ in range(200)]
    alarms = sum(any(each.verdict in ("slower", "faster") for each in own) for own in families)
    assert alarms / len(families) <= 0.05


def test_runs_that_stopped_at_the_fewest_rounds_can_be_compared():
    machine = Machine("normal", 1)
    family = two_runs(machine, 1, (4, 4), effect=1) + two_runs(machine, 11, (4, 4))
    assert judge_family(family, 5)[0].verdict == "slower"


@pytest.mark.parametrize(("checks", "runs"), [(36, 100), (720, 10)])
def test_a_gate_on_runs_that_stopped_early_passes_noise_and_catches_a_doubling(checks, runs):
    machine = Machine("normal", 1, noise=0.1)

    def failing(effect):
        ratios = (
            gate_ratio(s, gate_level(checks)) for s in two_runs(machine, checks, (4, 4), effect)
        )
        return sum(each.low > 1.05 for each in ratios)

    assert sum(failing(0) > 0 for _ in range(runs)) <= 0.05 * runs
    assert failing(1) >= 0.75 * checks
