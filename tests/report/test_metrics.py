"""Any of IOR's metrics can be judged, with its unit and its direction."""

import pytest
from results.samples import OPEN_S, SampleRun, cell, ior_text
from simulated_runs import report_page
from support import iorig, iorig_json

from iorig import InputError, read_rows
from iorig.analysis.changes import compare
from iorig.analysis.findings import analyse
from iorig.model.rundir import RunDirectory
from iorig.tools.importing.importer import import_results
from iorig.tools.runs import read_results


def sample(path, open_s=OPEN_S / 4, **parameters):
    """B writes in twice the time of A, and opens in a quarter."""
    run = SampleRun(path, arms=("A", "B"), rounds=8, parameters=parameters)
    slow = ior_text([("write", 8.0)]).replace(cell(OPEN_S), cell(open_s))
    for number in range(1, 9):
        run.launch(ior_text([("write", 4.0)]), round=number, seconds=5.0)
        run.launch(slow, round=number, arm=1, seconds=15.0)
    return run.directory


@pytest.mark.parametrize(
    ("metric", "ratio", "heading", "median"),
    [
        ("total_s", 2, "MiB/s", "128"),
        ("bw_mib_s", 2, "MiB/s", "128"),
        ("iops", 2, "Median (IOPS)", "128"),
        ("xfer_s", 2, "Median (s)", "8.00"),
        ("open_s", 0.25, "Median (s)", "0.000250"),
        ("close_s", 1, "Median (s)", "0.00200"),
        ("wall_s", 3, "Median (s)", "15.0"),
    ],
)
def test_a_ratio_is_of_cost_and_a_table_has_the_unit(tmp_path, metric, ratio, heading, median):
    findings = analyse(read_results(sample(tmp_path), metric=metric))
    (verdict,) = findings.verdicts
    assert (verdict.metric, verdict.ratio) == (metric, pytest.approx(ratio, rel=0.001))
    (section,) = (each for each in report_page(findings).sections if each.title == "Every point")
    (table,) = section.blocks
    assert table.rows[0][table.headings.index(heading)] == median


def test_the_recipe_chooses_and_the_option_overrides(tmp_path):
    run = sample(tmp_path, metric="open_s", answer="overhead")
    report = iorig_json("report", run.path)
    assert [(each["metric"], each["verdict"]) for each in report["verdicts"]] == [
        ("open_s", "faster")
    ]
    assert "overheads" not in report["answer"]
    assert iorig_json("report", run.path, "--metric=iops")["verdicts"][0]["verdict"] == "slower"
    assert "Did you mean 'open_s'?" in iorig("report", run.path, "--metric=open", status=2).stderr


def test_compare_goes_by_the_metric(tmp_path):
    first, second = sample(tmp_path / "a"), sample(tmp_path / "b", open_s=OPEN_S)
    changes = iorig_json("compare", first.path, second.path, "--metric=open_s")["changes"]
    assert [(each["unit"], each["ratio"]) for each in changes] == [
        ("s", 1),
        ("s", pytest.approx(4)),
    ]
    by_default = compare(read_results(first), read_results(second), 5)
    assert {(each.metric, each.ratio) for each in by_default.changes} == {("bw_mib_s", 1)}


def test_a_time_of_zero_gives_no_verdict_and_says_why(tmp_path):
    (unjudged,) = analyse(read_results(sample(tmp_path, open_s=0), metric="open_s")).unjudged
    assert unjudged.causes == {"no result": "The launches printed no open time above zero."}


def test_noise_is_judged_on_the_metric(tmp_path):
    run = SampleRun(tmp_path, rounds=3)
    for number in (1, 2, 3):
        run.launch(ior_text().replace(cell(OPEN_S), cell(OPEN_S * number)), round=number)
    for metric, noisy in (("open_s", True), ("total_s", False)):
        first = read_results(run.directory, metric=metric).measurements[0]
        assert ("noisy" in first.flags) == noisy


def test_exports_of_two_runs_import_as_one_point_and_keep_their_columns(tmp_path):
    files, originals = [], []
    for name in "ab":
        run = sample(tmp_path / name, metric="open_s", site="mine", value="some text")
        files.append(tmp_path / f"{name}.csv")
        files[-1].write_text(iorig("export", run.path).stdout.replace(",local,", f",{name},"))
        originals += [row | {"iorig_site": name} for row in read_rows(run.path)]
    assert import_results(files, RunDirectory(tmp_path / "both")).points == 1
    for row, original in zip(read_rows(tmp_path / "both"), originals, strict=True):
        assert (row["site"], row["value"], row["iorig_value"]) == (
            "mine",
            "some text",
            row["open_s"],
        )
        own = {name: row[name] for name in ("recipe", "round", "flags", "source")}
        assert row == original | own
    with pytest.raises(InputError, match="no metric 'bytes'"):
        read_results(RunDirectory(tmp_path / "both"), metric="bytes")
