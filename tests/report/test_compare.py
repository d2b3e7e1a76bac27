from pathlib import Path

import pytest
from html_pages import ParsedPage
from msgspec.structs import replace
from simulated_runs import Arm, Simulation, fail_launch
from support import iorig, iorig_json

from iorig.analysis.changes import compare
from iorig.analysis.differences import Difference
from iorig.model.manifest import Site
from iorig.model.rundir import RunDirectory
from iorig.report.comparison import comparison_page
from iorig.tools.runs import read_results

ONE_POINT = {"transferSize": ["1m"]}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """PDI is 20% slower in the second."""
    folder = tmp_path_factory.mktemp("compare")
    return [
        Simulation(
            matrix=ONE_POINT,
            arms={"POSIX": Arm(), "PDI": Arm("PDI", slowdown=slowdown)},
            versions={"hdf5": hdf5, "openmpi": "4.1.4"},
            parameters={"stripeCount": "0", "romio_ds_write": hint},
            seed=seed,
        )
        .run_into(folder / hint)
        .path
        for seed, slowdown, hdf5, hint in ((1, 1, "1.10", "enable"), (2, 1.2, "1.14", "disable"))
    ]


def compared(tmp_path, first, second):
    results = [
        read_results(each.run_into(tmp_path / n)) for n, each in (("a", first), ("b", second))
    ]
    return compare(*results, margin_percent=5)


def test_changes_come_with_intervals_and_what_differs(runs):
    document = iorig_json("compare", *runs)
    assert document["paired"] is False
    assert [(each["arm"], each["verdict"]) for each in document["changes"]] == [
        ("POSIX", "equivalent"),
        ("PDI", "slower"),
    ] * 2
    assert document["changes"][1]["low"] < 1.2 < document["changes"][1]["high"]
    assert document["differences"] == [
        {"name": "hdf5", "first": "1.10", "second": "1.14"},
        {"name": "romio_ds_write", "first": "enable", "second": "disable"},
    ]
    page = ParsedPage(runs[1] / "comparison.html")
    assert page.texts["h1"][0].strip() == (
        "Relative to POSIX in each run, the second run is slower in 2 of 2 comparisons; comparing "
        "two occasions for POSIX, the two runs are equivalent within ±5% in 2 comparisons."
    )
    assert "not paired in time" in page.text and "romio_ds_write" in page.text


@pytest.mark.parametrize(("limit", "status"), [(10, 1), (30, 0)])
def test_fail_if_slower(runs, tmp_path, limit, status):
    page = tmp_path / "page.html"
    done = iorig("compare", *runs, "--fail-if-slower", limit, "--out", page, status=status)
    assert "hdf5: 1.10 -> 1.14" in done.stdout and "not paired in time" in done.stdout
    assert ("PDI write" in done.stderr) == bool(status)
    assert page.is_file()


def pair(baseline, arm, **more):
    arms = {"A": Arm(slowdown=baseline), "B": Arm(slowdown=arm)}
    return Simulation(matrix=ONE_POINT, arms=arms, **more)


@pytest.mark.parametrize(
    ("baseline", "arm", "verdicts", "failing"),
    [
        (1.5, 1.5, ("slower", "equivalent"), {("A", None), ("B", None)}),
        (0.7, 1.0, ("faster", "slower"), {("B", "A")}),
        (1.15, 1.32, ("slower", "slower"), {("B", None)}),
        (0.7, 0.7, ("faster", "equivalent"), set()),
    ],
    ids=["a busier day", "a quieter day hides a loss", "two small losses", "a quieter day"],
)
def test_an_arm_is_judged_against_its_baseline_and_gated_both_ways(
    tmp_path, baseline, arm, verdicts, failing
):
    comparison = compared(tmp_path, pair(1, 1), pair(baseline, arm, seed=4))
    assert [(each.relative_to, each.verdict) for each in comparison.changes] == [
        *zip((None, "A"), verdicts, strict=True)
    ] * 2
    slower = [each for each in comparison.checks if each.slower_by_more_than(20)]
    assert {(each.change.arm, each.relative_to) for each in slower} == failing


@pytest.mark.parametrize("rounds", [2, 4, 5, 6, 10])
def test_the_gate_catches_a_doubling_at_any_number_of_rounds(tmp_path, rounds):
    comparison = compared(tmp_path, pair(1, 1, rounds=rounds), pair(2, 2, rounds=rounds, seed=4))
    assert sum(each.slower_by_more_than(20) for each in comparison.checks) == 4


def test_runs_with_different_baselines_are_two_occasions(tmp_path):
    second = pair(1, 2, seed=4)
    second.baseline = "B"
    comparison = compared(tmp_path, pair(1, 1), second)
    assert {each.relative_to for each in comparison.changes} == {None}
    assert comparison_page(comparison, Path(), Path()).answer.sentence == (
        "Comparing two occasions, the second run is slower in 2 of 4 comparisons"
    )


def test_a_configuration_that_stopped_working_fails_the_gate(runs, tmp_path):
    broken = Simulation(matrix=ONE_POINT, rounds=1).run_into(tmp_path / "broken")
    fail_launch(broken, 0, 1, 1, "crashed")
    done = iorig("compare", runs[0], broken.path, "--fail-if-slower", 50, status=1)
    assert "lacks 2 measurements" in done.stderr


def test_a_stand_in_is_set_against_real_pdi_only_when_told(runs, tmp_path):
    other = Simulation(matrix=ONE_POINT, pdi_runtime="stand-in").run_into(tmp_path / "run").path
    assert "--allow-stand-in" in iorig("compare", runs[0], other, status=2).stderr
    assert not (other / "comparison.html").exists()
    assert "[PDI stand-in]" in iorig("compare", runs[0], other, "--allow-stand-in").stdout


def test_runs_with_nothing_to_compare_are_refused_with_the_cause(runs, tmp_path):
    elsewhere = Simulation(rounds=1).run_into(tmp_path / "elsewhere").path
    assert "no configuration in common" in iorig("compare", runs[0], elsewhere, status=2).stderr
    empty = Simulation().plan_into(tmp_path / "empty").path
    assert f"{empty} has no valid measurement" in iorig("compare", runs[0], empty, status=2).stderr


def test_single_launches_get_no_interval_and_are_gated_by_their_ratio(tmp_path):
    first, second = (Simulation(rounds=1, arms={"A": Arm(slowdown=each)}) for each in (1, 2))
    comparison = compared(tmp_path, first, second)
    assert {(each.low, each.verdict) for each in comparison.changes} == {(None, "inconclusive")}
    assert all(each.slower_by_more_than(50) for each in comparison.checks)
    assert "too few launches" in comparison_page(comparison, Path(), Path()).answer.sentence


def test_points_match_by_value_and_by_the_parameters_both_runs_have(tmp_path):
    swept = {"transferSize": ["1024k", "4m"], "fsync": ["0", "1"]}
    first, second = (Simulation(matrix=each, arms={"A": Arm()}) for each in (ONE_POINT, swept))
    comparison = compared(tmp_path, first, second)
    assert [each.point["fsync"] for each in comparison.changes] == ["0", "0", "1", "1"]
    assert {(each.point["transferSize"], each.only_in) for each in comparison.unmatched} == {
        ("4m", "second")
    }
    assert not comparison.lost


def test_a_sites_parameter_differs_only_if_both_runs_recorded_it(runs):
    results = read_results(RunDirectory(runs[0]))

    def on_site(**parameters):
        site = Site(name="nowhere", parameters=parameters)
        return replace(results, manifest=replace(results.manifest, site=site))

    first, second = on_site(launcher="mpirun -np 2", partition="a"), on_site(partition="b")
    assert compare(first, second, 5).differences == [Difference("Site's partition", "a", "b")]
