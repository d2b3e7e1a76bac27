"""The confidence sequence and the levels of a family, against values worked out elsewhere."""

import math
import random
from itertools import combinations_with_replacement, count
from statistics import fmean, median, stdev

import pytest

from iorig.analysis.estimates import Estimate
from iorig.analysis.levels import gate_level, judge, judge_family, margin_bounds
from iorig.analysis.sequences import (
    FEWEST_ROUNDS,
    UNBOUNDED,
    ConfidenceSequence,
    UnpairedSequence,
    median_estimate,
    sign_rank,
    t_reach,
)


def normal(size, centre=0.0, deviation=1.0, seed=1):
    generator = random.Random(seed)
    return [generator.gauss(centre, deviation) for _ in range(size)]


def exactly(mean, deviation, size=6):
    values = normal(size)
    return ConfidenceSequence(
        mean + (x - fmean(values)) * deviation / stdev(values) for x in values
    )


@pytest.mark.parametrize(
    ("rounds", "reach", "rank"), [(5, 3.021, 0), (10, 1.405, 1), (20, 0.882, 3), (60, 0.486, 17)]
)
def test_the_widths_at_five_percent(rounds, reach, rank):
    assert t_reach(rounds, 0.025) == pytest.approx(reach, abs=5e-4)
    assert sign_rank(rounds, 0.025) == rank
    values = sorted(normal(rounds))
    by_sign = (values[rank - 1], values[-rank]) if rank else UNBOUNDED
    by_t = [fmean(values) + side * reach * stdev(values) for side in (-1, 1)]
    expected = max(by_sign[0], by_t[0]), min(by_sign[1], by_t[1])
    assert ConfidenceSequence(values).bounds() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("planned", "first"), [(1, FEWEST_ROUNDS), (12, 6), (240, 7)])
def test_the_round_of_the_first_interval(planned, first):
    bounds = (ConfidenceSequence(normal(n)).bounds(gate_level(planned)) for n in count())
    assert next(n for n, each in enumerate(bounds) if each != UNBOUNDED) == first


def test_values_that_are_alike_are_judged_by_their_signs_alone():
    assert ConfidenceSequence([0.3, 0.1 + 0.2] * 3).bounds() == UNBOUNDED
    assert ConfidenceSequence([0.25] * 8).estimate() == Estimate(0.25, 0.25, 0.25)


def test_an_outlier_does_not_hide_a_difference():
    low, high = ConfidenceSequence([*normal(19, 0.2, 0.01), -30]).bounds()
    assert 0.15 < low < high < 0.25


def test_where_mean_and_median_part_the_median_stands():
    values = [*normal(8000, 0, 0.01), *normal(2000, 1, 0.01)]
    estimate = ConfidenceSequence(values).estimate()
    assert estimate.low < median(values) < estimate.high < 0.01
    assert estimate.low <= estimate.value <= estimate.high


@pytest.mark.parametrize(("size", "error"), [(1, 0), (2, 0), (31, 0), (700, 0.005)])
def test_the_centre_is_the_median_of_pairwise_means(size, error):
    values = [math.exp(each) for each in normal(size)]
    expected = median(map(fmean, combinations_with_replacement(values, 2)))
    assert ConfidenceSequence(values).centre == pytest.approx(expected, abs=error + 1e-12)


def test_unpaired_samples_may_differ_in_size():
    before, after = normal(12, 1, 0.05), normal(30, 1.5, 0.05, seed=2)
    shift = UnpairedSequence(before, after).estimate()
    assert shift.value == median(new - old for old in before for new in after)
    assert 0.35 < shift.low < 0.5 < shift.high < 0.65


def test_a_median_has_an_interval_from_seven_launches():
    assert median_estimate(range(6)) == Estimate(2.5)
    assert median_estimate(range(7)) == Estimate(3, 0, 6)


@pytest.mark.parametrize(
    ("low", "high", "margin", "verdict"),
    [
        (0.96, 1.04, 5, "equivalent"),
        (1.01, 1.04, 5, "equivalent"),
        (1.01, 1.06, 5, "slower"),
        (0.90, 0.99, 5, "faster"),
        (0.99, 1.06, 5, "inconclusive"),
        (1.00, 1.06, 5, "inconclusive"),
        (0.01, 2.00, 150, "equivalent"),
    ],
)
def test_what_one_interval_says(low, high, margin, verdict):
    assert judge((math.log(low), math.log(high)), margin_bounds(margin)) == verdict


def test_a_difference_among_many_needs_more_evidence_unless_others_differ_too():
    def verdict(*others, planned=0):
        return judge_family([exactly(0.3, 0.1), *others], 5, planned)[0].verdict

    assert verdict() == "slower"
    assert verdict(planned=12) == "inconclusive"
    assert verdict(*(exactly(-1, 0.1) for _ in range(11))) == "slower"
    assert verdict(*(exactly(0, 0.001) for _ in range(11))) == "inconclusive"


def test_an_open_verdict_has_an_interval_that_leaves_it_open():
    generator = random.Random(3)
    for _ in range(100):
        effects = [generator.choice([0, 0, 0.03, 0.2]) for _ in range(12)]
        family = [exactly(each, generator.uniform(0.005, 0.1), 8) for each in effects]
        for each in judge_family(family, 5):
            alone = judge(each.sequence.bounds(each.level), margin_bounds(5))
            assert (alone == "inconclusive") == (each.verdict == "inconclusive")


def test_a_comparison_without_data_has_no_ratio():
    (ruling,) = judge_family([ConfidenceSequence([])], 5)
    assert (ruling.verdict, ruling.ratio) == ("inconclusive", None)
