"""Launches that a clock stopped all take the same time, and differ in their rate."""

import pytest
from msgspec.structs import replace
from results.samples import SampleRun, ior_text
from simulated_runs import Arm, Simulation, report_page, with_values

from iorig.analysis.changes import compare
from iorig.analysis.findings import analyse
from iorig.studies import container
from iorig.studies.hints.effects import library_effects
from iorig.studies.overhead import overheads
from iorig.system.units import MIB
from iorig.tools.runs import read_results

LIMIT_S = 0.05


def stopped(tmp_path, arms):
    """The same rates, with every launch cut off at the limit."""
    results = read_results(Simulation(arms=arms).run_into(tmp_path))
    rows = [
        replace(with_values(row, total_s=LIMIT_S, xfer_s=xfer_s), time_limited=True)
        for row in results.measurements
        for xfer_s in [row.values["xfer_s"] * LIMIT_S / row.values["total_s"]]
    ]
    return replace(results, measurements=rows)


def test_half_the_rate_in_the_same_time_is_twice_as_slow(tmp_path):
    arms = {"MPIIO": Arm("MPIIO"), "HDF5": Arm("HDF5", slowdown=2)}
    findings = analyse(stopped(tmp_path / "run", arms))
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


@pytest.mark.parametrize(
    ("printed", "limited"),
    [
        (ior_text([("write", 2.0)], flags="-D 2"), True),
        (ior_text([("read", 2.0)], flags="-O stoneWallingStatusFile=f", moved=100 * MIB), True),
        (ior_text([("write", 1024 / 0.054)]), False),
    ],
    ids=["with -D", "read back", "a slow rate that was rounded down"],
)
def test_a_time_limit_is_told_from_the_output(tmp_path, printed, limited):
    (row,) = read_results(SampleRun(tmp_path).launch(printed).directory).measurements
    assert (row.time_limited, row.judged.name) == (limited, "bw_mib_s" if limited else "total_s")
