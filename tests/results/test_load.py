import pytest
from hypothesis import given
from hypothesis import strategies as st
from results.samples import SampleRun, counts_in_verdict, ior_text, is_valid

from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.timing import moved_bytes, total_seconds
from iorig.tools.runs import read_results


def test_repetitions_count_on_across_the_runs_of_a_launch(tmp_path):
    text = "".join(ior_text([(access, 2.0)]) for access in ("write", "read") * 2)
    rows = read_results(SampleRun(tmp_path).launch(text).directory).measurements
    assert [(row.operation, row.repetition) for row in rows] == [
        ("write", 1),
        ("read", 1),
        ("write", 2),
        ("read", 2),
    ]


def test_rows_say_what_was_observed(tmp_path):
    run = SampleRun(tmp_path, arms=("POSIX", "PDI"), filesystem="lustre")
    run.launch(ior_text(banner="iorig-bench-0.1.0"), seconds=7.5)
    run.launch(ior_text(api="PDI", api_version="PDI stand-in", tasks=4), arm=1)
    posix, _, pdi, _ = read_results(run.directory).measurements
    assert (posix.facts["engine"], posix.facts["pdi_runtime"], posix.values["wall_s"]) == (
        "builtin",
        "1.10.0",
        7.5,
    )
    assert (pdi.facts["engine"], pdi.facts["pdi_runtime"], pdi.tasks) == ("ior", "stand-in", 4)
    assert posix.facts["filesystem"] == "lustre"


def test_an_interrupted_round_keeps_its_finished_launches_unpaired(tmp_path):
    run = SampleRun(tmp_path, arms=("POSIX", "PDI"))
    run.launch(ior_text()).launch(ior_text(), arm=1, state=None)
    run.launch(ior_text(), attempt=2).launch(ior_text(), attempt=2, arm=1)
    writes = [row for row in read_results(run.directory).measurements if row.operation == "write"]
    assert [(row.arm, "unpaired" in row.flags, counts_in_verdict(row)) for row in writes] == [
        ("POSIX", True, False),
        ("POSIX", False, True),
        ("PDI", False, True),
    ]
    assert all(map(is_valid, writes))


def test_only_failures_that_still_stand_are_listed(tmp_path):
    run = SampleRun(tmp_path, rounds=2)
    run.launch("", state="failed", reason="mended").launch(ior_text(), attempt=2)
    run.launch("", round=2, state="failed", reason="no space")
    results = read_results(run.directory)
    assert [(each.round, each.reason, each.folder) for each in results.failures] == [
        (2, "no space", "launches/point-0/round-2.1-arm-0")
    ]
    assert (results.status.done, results.status.failed) == (1, 1)


def test_times_above_a_second_are_recovered_from_the_rates(tmp_path):
    text = ior_text([("write", 1.23456)])
    assert " 1.23 " in text
    (row,) = read_results(SampleRun(tmp_path).launch(text).directory).measurements
    assert row.values["total_s"] == pytest.approx(1.23456, abs=1e-5)
    assert row.values["xfer_s"] == pytest.approx(1.23156, abs=1e-5)


@given(st.floats(0.004, 10**5), st.integers(1, 10**6), st.integers(1, 1024))
def test_rounding_is_never_taken_for_missing_bytes(seconds, segments, tasks):
    (run,) = parse_output(ior_text([("write", seconds)], segments=segments, tasks=tasks)).runs
    (phase,) = run.phases
    moved = moved_bytes(run, phase)
    assert moved == run.expected_bytes
    assert total_seconds(run, phase, moved) == pytest.approx(
        seconds, abs=run.rounding.error(phase.total_s) * 1.1
    )
