import pytest
from msgspec.structs import replace
from simulated_runs import Arm, Simulation, with_values

from iorig.analysis.findings import analyse
from iorig.studies.overhead import overheads
from iorig.studies.published import load_published
from iorig.tools.runs import read_results


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return read_results(Simulation().run_into(tmp_path_factory.mktemp("verdicts") / "run"))


def edited(results, edit):
    """With `edit` applied to PDI's rows of round 1."""
    rows = [
        edit(row) if (row.arm, row.round) == ("PDI", 1) else row for row in results.measurements
    ]
    return replace(results, measurements=rows)


def test_the_family_is_what_was_planned_and_the_control_is_no_part_of_it(tmp_path):
    arms = {"A": Arm(), "B": Arm(slowdown=2), "control": Arm()}
    results = read_results(Simulation(arms=arms).run_into(tmp_path / "run"))
    first = [row for row in results.measurements if row.point["transferSize"] == "128k"]
    whole, half = (analyse(each) for each in (results, replace(results, measurements=first)))
    assert {each.level for each in whole.arm_verdicts} == {0.05}
    assert {each.level for each in half.arm_verdicts} == {0.05 * 2 / 4}


def test_a_known_cost_per_call_is_recovered(results):
    (overhead,) = overheads(analyse(results).contrasts)
    for cost, truth in ((overhead.per_transfer_us, 20), (overhead.per_open_close_us, 400)):
        for estimate in (cost.overall, cost.write, cost.read):
            assert 0.9 * truth < estimate.low < truth < estimate.high < 1.1 * truth


def test_identical_times_pool_without_dividing_by_zero(tmp_path):
    run = Simulation(noise=0, arms={"A": Arm(), "B": Arm()}).run_into(tmp_path / "run")
    findings = analyse(read_results(run))
    assert {(each.low, each.high, each.verdict) for each in findings.verdicts} == {
        (1, 1, "equivalent")
    }
    cost = overheads(findings.contrasts)[0].per_transfer_us.overall
    assert -0.1 < cost.low < cost.value == 0 < cost.high < 0.1


@pytest.mark.parametrize(
    ("flag", "pairs"),
    [("data-errors", 9), ("impossible-time", 9), ("missing-bytes", 9), ("oversubscribed", 10)],
)
def test_only_wrong_work_keeps_a_pair_out(results, flag, pairs):
    def flag_one_repetition(row):
        return replace(row, flags=(flag,)) if row.repetition == 1 else row

    verdicts = analyse(edited(results, flag_one_repetition)).verdicts
    assert {each.pairs for each in verdicts} == {pairs}
    assert all(flag in each.flags for each in verdicts)


def test_a_launch_counts_by_its_median_repetition(results):
    def stall(row):
        return with_values(row, total_s=1e3) if row.repetition == 1 else row

    stalled = analyse(edited(results, stall)).verdicts
    for before, after in zip(analyse(results).verdicts, stalled, strict=True):
        assert (after.low, after.high) == pytest.approx((before.low, before.high), rel=1e-3)


def test_rows_of_an_interrupted_round_do_not_touch_its_rerun(results):
    left_over = [
        replace(with_values(row, total_s=1e3), flags=("unpaired",)) for row in results.measurements
    ]
    with_left_overs = replace(results, measurements=left_over + results.measurements)
    assert analyse(with_left_overs).verdicts == analyse(results).verdicts


def test_pdi_beats_posix_in_18_of_the_48_published_comparisons():
    cells = load_published("cresco-posix-vs-pdi.csv").bandwidths.values()
    assert (sum(cell["PDI"] > cell["POSIX"] for cell in cells), len(cells)) == (18, 48)
