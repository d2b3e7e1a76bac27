"""Seeded simulations, with a look after every round: do the stated error rates hold?"""

from functools import cache
from statistics import median

import pytest
from simulated_looks import NOISES, Machine, false_alarm_rate, mixed, simulate

from iorig.analysis.levels import judge_family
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


@pytest.mark.parametrize("kind", ["normal", "heavy-tailed"])
def test_two_like_runs_are_seldom_called_different(kind):
    machine, alarms, runs = Machine(kind, 1), 0, 200
    for _ in range(runs):
        samples = [[machine.launch() for _ in range(n)] for n in (8, 20) * 12]
        family = list(map(UnpairedSequence, samples[::2], samples[1::2]))
        alarms += any(each.verdict in ("slower", "faster") for each in judge_family(family, 0))
    assert alarms / runs <= 0.05
