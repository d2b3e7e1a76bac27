import itertools
import math
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iorig.analysis import selection
from iorig.analysis.estimates import (
    Estimate,
    Measured,
    median_estimate,
    paired_shift,
    pool,
    pool_dependent,
    standard_error,
    unpaired_shift,
)
from iorig.analysis.ranks import rank_sum_cut, signed_rank_cut

values = st.floats(-1e6, 1e6, allow_subnormal=False) | st.sampled_from([-0.1, 0.0, 0.1, 0.2, 0.3])
samples = st.lists(values, min_size=1, max_size=30)


def test_signed_rank_cut_matches_counting_every_outcome():
    probabilities = np.ones(1)
    for pairs in range(1, 301):
        zeros = np.zeros(pairs)
        probabilities = (np.r_[probabilities, zeros] + np.r_[zeros, probabilities]) / 2
        assert signed_rank_cut(pairs) == np.sum(np.cumsum(probabilities) <= 0.025), pairs


@pytest.mark.parametrize("sizes", [(1, 38), (1, 39), (3, 4), (4, 4), (3, 5), (10, 10), (7, 60)])
def test_rank_sum_cut_matches_counting_every_outcome(sizes):
    few, many = sizes
    # The number of ways to reach each value, one rank at a time, in whole numbers.
    ways = [1] + [0] * (few * many)
    for rank in range(1, few + 1):
        for value in reversed(range(many + rank, len(ways))):
            ways[value] -= ways[value - many - rank]
        for value in range(rank, len(ways)):
            ways[value] += ways[value - rank]
    tails = itertools.accumulate(ways)
    assert rank_sum_cut(few, many) == sum(40 * tail <= math.comb(few + many, few) for tail in tails)


def test_cuts_of_thousands_approach_the_normal_limit():
    n, z = 3000, stats.norm.ppf(0.975)
    signed = n * (n + 1) / 4 - z * math.sqrt(n * (n + 1) * (2 * n + 1) / 24)
    assert signed_rank_cut(n) == pytest.approx(signed, abs=20)
    assert rank_sum_cut(n, n) == pytest.approx(
        n * n / 2 - z * n * ((2 * n + 1) / 12) ** 0.5, abs=20
    )


def test_five_pairs_have_no_interval_and_six_span_their_range():
    assert paired_shift([1, 2, 3, 4, 5]) == Estimate(3)
    assert paired_shift([1, 2, 3, 4, 5, 9]) == Estimate(3.5, 1, 9)


@pytest.mark.parametrize("pairs", [6, 10, 25])
def test_the_interval_is_what_scipys_exact_test_does_not_reject(pairs):
    differences = np.random.default_rng(pairs).normal(size=pairs)
    shift = paired_shift(differences)
    for end, outward in ((shift.low, -1e-9), (shift.high, 1e-9)):
        assert stats.wilcoxon(differences - end - outward, method="exact").pvalue <= 0.05
        assert stats.wilcoxon(differences - end + outward, method="exact").pvalue > 0.05


def by_listing(sums, cut):
    sums = sorted(sums)
    return Estimate(statistics.median(sums), *([sums[cut - 1], sums[-cut]] if cut else []))


@pytest.mark.parametrize("few_enough", [0, 50_000], ids=["selected", "listed"])
@given(first=samples, second=samples)
def test_estimates_equal_their_definitions_with_ties(few_enough, first, second):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(selection, "_FEW_ENOUGH_TO_LIST", few_enough)
        means = [a / 2 + b / 2 for a, b in itertools.combinations_with_replacement(first, 2)]
        assert paired_shift(first) == by_listing(means, signed_rank_cut(len(first)))
        gaps = [b - a for a in first for b in second]
        assert unpaired_shift(first, second) == by_listing(
            gaps, rank_sum_cut(len(first), len(second))
        )


def test_thousands_of_tied_rounds_give_the_listed_result():
    differences = np.round(np.random.default_rng(0).normal(0.3, 1, size=1500), 2)
    rows, columns = np.triu_indices(len(differences))
    means = np.sort(differences[rows] / 2 + differences[columns] / 2)
    cut = signed_rank_cut(len(differences))
    assert paired_shift(differences) == Estimate(np.median(means), means[cut - 1], means[-cut])


@given(st.lists(values, min_size=6, max_size=30), st.randoms())
def test_order_does_not_matter_and_swapping_the_arms_mirrors(differences, chance):
    shift = paired_shift(differences)
    assert min(differences) <= shift.low <= shift.value <= shift.high <= max(differences)
    chance.shuffle(differences)
    assert paired_shift([-each for each in differences]) == Estimate(
        -shift.value, -shift.high, -shift.low
    )


def test_pooling_weighs_by_inverse_variance():
    assert pool([Measured(10, 1, 10), Measured(20, 2, 10)]).value == pytest.approx(12)
    pooled = pool_dependent([Estimate(10, 9, 11), Estimate(20, 18, 22)])
    assert (pooled.value, pooled.low, pooled.high) == pytest.approx((12, 10.8, 13.2))


def test_pooling_one_point_keeps_the_width_of_its_interval():
    pooled = pool([Measured(5, standard_error(3, 7, 10), 10)])
    assert (pooled.low, pooled.high) == pytest.approx((3, 7))


def test_points_that_disagree_widen_the_pooled_interval():
    pooled = pool([Measured(value, 0.01, 10) for value in (10, 20, 30)])
    assert pooled.low < 10 and pooled.high > 30


@pytest.mark.parametrize(
    ("size", "ends"), [(5, (None, None)), (6, (1, 6)), (9, (2, 8)), (20, (6, 15)), (100, (40, 61))]
)
def test_the_interval_of_a_median_is_that_of_the_sign_test(size, ends):
    found = median_estimate(range(size, 0, -1))
    assert (found.value, found.low, found.high) == ((size + 1) / 2, *ends)
