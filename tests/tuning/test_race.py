"""The race, on made-up machines."""

import random

import pytest
from simulated_races import (
    LANDSCAPES,
    advised,
    contended,
    drifting,
    grid,
    launches,
    run_race,
    steady,
    times_of,
    trials,
)

from iorig.analysis.race import Race, Result, Rules

TRIALS = 60
A_THIRD_OF_TEN_ROUNDS = 36 * 10 / 3
SQUARE = grid(a=6, b=6)


def spent(race):
    return sum(sum(each.seconds.values()) for each in race.results)


@pytest.mark.parametrize("machine", [steady, drifting])
@pytest.mark.parametrize("landscape", LANDSCAPES)
def test_the_advice_is_near_the_best_for_a_third_of_the_launches(landscape, machine):
    found = list(trials(landscape, TRIALS, machine))
    assert sum(each.raced for each in found[0][0].candidates.values()) == 36
    assert sum(over_best <= 1.05 for _, over_best in found) >= 0.9 * TRIALS
    assert max(launches(race) for race, _ in found) <= A_THIRD_OF_TEN_ROUNDS


@pytest.mark.parametrize("machine", [steady, drifting, contended])
def test_where_nothing_is_better_no_gain_is_claimed(machine):
    times = dict.fromkeys(SQUARE, 1)
    races = [run_race(SQUARE, times, seed, machine) for seed in range(100)]
    assert sum(race.verdict == "faster" for race in races) <= 5
    # The race alone would have claimed one nearly every time.
    scores = [race.standings.scores for race in races]
    assert sum(min(each.values()) < each["defaults"] for each in scores) > 80


def test_the_interval_covers_the_finalists_true_ratio():
    levels, make = LANDSCAPES["close field"]
    covered = 0
    for seed in range(100):
        times = times_of(SQUARE, make(random.Random(seed)))
        race = run_race(grid(**levels), times, seed)
        ratio = race.confirmation.estimate().exp()
        covered += ratio.low <= times[race.finalist] <= ratio.high
    assert covered >= 95


@pytest.mark.parametrize(("landscape", "passenger"), [("plateau", "b"), ("four settings", "d")])
def test_a_passenger_is_not_advised(landscape, passenger):
    races = [race for race, _ in trials(landscape, 100)]
    assert sum(passenger in race.candidates[advised(race)].settings for race in races) <= 3


def test_of_two_settings_that_make_up_for_each_other_one_stays():
    candidates = grid(a=1, b=1, c=1)
    times = times_of(candidates, lambda a=0, b=0, c=0: 0.7 if a or b else 1)
    found = {advised(run_race(candidates, times, seed)) for seed in range(20)}
    assert found == {"a=1", "b=1"}


def test_two_settings_that_work_only_together_both_stay():
    candidates = grid(a=1, b=1, c=1)
    times = times_of(candidates, lambda a=0, b=0, c=0: 0.7 if a and b else 1)
    assert {advised(run_race(candidates, times, seed)) for seed in range(10)} == {"a=1 b=1"}


@pytest.mark.parametrize("budget_s", [30, 50, 70])
def test_a_budget_is_kept_and_leaves_room_to_confirm(budget_s):
    times = times_of(SQUARE, lambda a=0, b=0: 1 - 0.08 * a)
    for seed in range(20):
        race = run_race(SQUARE, times, seed, budget_s=budget_s)
        assert spent(race) <= 1.02 * budget_s
        assert race.confirmation.count >= 5
        assert race.verdict == "faster"


def test_a_budget_too_short_to_confirm_claims_nothing_until_it_is_raised():
    times = times_of(SQUARE, lambda a=0, b=0: 0.5 if a else 1)
    short = run_race(SQUARE, times, 0, budget_s=6)
    assert (short.verdict, short.out_of_budget) == ("inconclusive", True)
    longer = run_race(SQUARE, times, 0, budget_s=100, earlier=short.results)
    assert longer.verdict == "faster"
    assert len(longer.rounds_of("race")) > len(short.rounds_of("race"))


def test_a_candidate_that_fails_gets_a_second_chance_and_no_third():
    candidates = grid(a=3)
    race = run_race(candidates, {"defaults": 1, "a=1": None, "a=2": 0.6, "a=3": 0.9}, 0)
    assert advised(race) == "a=2"
    assert sum("a=1" in each.arms for each in race.results) == 2


def test_with_every_candidate_failing_it_ends():
    race = run_race(grid(a=2), {"defaults": 1, "a=1": None, "a=2": None}, 0)
    assert (race.finalist, race.verdict) == (None, "inconclusive")


def test_a_setting_that_is_not_in_force_leaves_the_rest_of_its_combination_in_the_race():
    candidates = grid(a=2, b=1)
    times = times_of(candidates, lambda a=0, b=0: (1 - 0.2 * a) * (1 - 0.1 * b))
    idle = {arm: frozenset("b") for arm in candidates if "b=" in arm}
    assert advised(run_race(candidates, times, 0, idle=idle)) == "a=2"


def test_every_step_follows_from_the_rounds_before_it():
    race, _ = next(trials("four settings", 1))
    assert {each.stage for each in race.results} == {"race", "check", "confirm"}
    for number, result in enumerate(race.results):
        step = Race(race.candidates, Rules(), race.results[:number]).next_step
        assert (step.stage, step.arms) == (result.stage, result.arms)


def test_named_rounds_are_those_of_the_confirmation():
    times = times_of(SQUARE, lambda a=0, b=0: 0.5 if a else 1)
    assert run_race(SQUARE, times, 0, confirm_rounds=40).confirmation.count == 40
    assert run_race(SQUARE, times, 0, most_confirm_rounds=5).confirmation.count == 5


def test_a_large_field_is_tried_in_batches():
    candidates = grid(a=10, b=10)
    race = run_race(candidates, times_of(candidates, lambda a=0, b=0: 0.9 ** min(a, b)), 0)
    assert max(len(each.arms) for each in race.results) <= 41
    assert advised(race) == "a=10 b=10"


def test_a_slow_failure_keeps_no_other_candidate_from_its_turn():
    candidates = grid(a=8)
    first, second, *others = Race(candidates, Rules(budget_s=100), []).entrants
    seconds = {"defaults": 1, first: 1, second: 1}
    slow = Result("race", ["defaults", others[0]], {"defaults": 0}, {"defaults": 1, others[0]: 20})
    results = [Result("race", list(seconds), dict.fromkeys(seconds, 0), seconds), slow]
    assert Race(candidates, Rules(budget_s=100), results).next_step.arms[1] == others[1]
