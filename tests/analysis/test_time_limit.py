"""Launches that a clock stopped all take the same time, and differ in their rate."""

import pytest
from msgspec.structs import replace
from simulated_runs import Arm, Simulation

from iorig.analysis.changes import compare
from iorig.analysis.findings import analyse
from iorig.analysis.hints import library_effects
from iorig.analysis.overhead import overheads
from iorig.report.answers import container
from iorig.report.summary import report_page
from iorig.tools.runs import read_results

LIMIT_S = 0.05


def stopped(tmp_path, arms, *, stated=True):
    """The same rates, with every launch cut off at the limit."""
    results = read_results(Simulation(arms=arms).run_into(tmp_path))
    rows = [
        replace(
            row,
            total_s=LIMIT_S,
            xfer_s=row.xfer_s * LIMIT_S / row.total_s,
            time_limit_s=LIMIT_S if stated else None,
        )
        for row in results.rows
    ]
    return replace(results, rows=rows)


@pytest.mark.parametrize("stated", [True, False], ids=["with -D", "read back"])
def test_half_the_rate_in_the_same_time_is_twice_as_slow(tmp_path, stated):
    arms = {"MPIIO": Arm("MPIIO"), "HDF5": Arm("HDF5", slowdown=2)}
    findings = analyse(stopped(tmp_path / "run", arms, stated=stated))
    assert {(each.verdict, each.by_rate) for each in findings.verdicts} == {("slower", True)}
    ratios = [each.ratio for each in findings.verdicts]
    ratios += [each.ratio.value for each in library_effects(findings.cells, 5)]
    ratios.append(1 / container.answer(findings).data["bandwidth_ratio"]["overall"].value)
    assert ratios == pytest.approx([2] * 7, rel=0.02)
    assert any("judged by their rate" in each for each in report_page(findings).remarks)


def test_imported_launches_are_judged_by_their_rate(tmp_path):
    results = stopped(tmp_path / "run", {"A": Arm(), "B": Arm(slowdown=2)})
    imported = replace(results, manifest=replace(results.manifest, imported_from=["log"]))
    assert [each.ratio for each in analyse(imported).verdicts] == pytest.approx([2] * 4, rel=0.02)


def test_compare_goes_by_rate(tmp_path):
    first, second = (stopped(tmp_path / str(n), {"A": Arm(slowdown=n)}) for n in (1, 2))
    comparison = compare(first, second, 5)
    assert comparison.by_rate
    assert [each.ratio for each in comparison.changes] == pytest.approx([2] * 4, rel=0.02)


def test_the_cost_per_transfer_counts_the_transfers_that_were_made(tmp_path):
    results = stopped(tmp_path / "run", {"POSIX": Arm(), "PDI": Arm("PDI", per_transfer_us=20)})
    (overhead,) = overheads(analyse(results).contrasts)
    assert overhead.per_transfer_us.overall.value == pytest.approx(20, rel=0.05)


def test_a_slow_rate_that_was_rounded_down_is_not_taken_for_a_time_limit(tmp_path):
    results = read_results(Simulation(rounds=1).run_into(tmp_path / "run"))
    rows = [replace(row, total_s=512 / 0.054, bw_mib_s=0.05) for row in results.rows]
    assert not any(each.by_rate for each in analyse(replace(results, rows=rows)).verdicts)
