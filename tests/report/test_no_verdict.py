"""An arm of which no launch counts is named, with the cause, wherever the others are shown."""

from pathlib import Path

import pytest
from html_pages import ParsedPage
from msgspec.structs import replace
from results.samples import FLAGS
from simulated_runs import Arm, Simulation, fail_launch, flagged, report_page
from support import iorig_json

from iorig.analysis.changes import compare
from iorig.analysis.findings import analyse
from iorig.report.blocks import Badge, Figure, Table
from iorig.report.comparison import comparison_page
from iorig.tools.runs import read_results

ARMS = {"A": Arm(), "B": Arm(slowdown=0.5), "C": Arm(slowdown=2)}
EXCLUDING = [code for code, flag in FLAGS.items() if flag.excludes and code != "unpaired"]
NO_VERDICT = Badge("no verdict", "flag")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    simulation = Simulation(arms=ARMS, rounds=8, repetitions=1)
    return read_results(simulation.run_into(tmp_path_factory.mktemp("no-verdict") / "run"))


def every_point(page, *columns):
    ((table,),) = (each.blocks for each in page.sections if each.title == "Every point")
    return {tuple(row[table.headings.index(name)] for name in columns) for row in table.rows}


@pytest.mark.parametrize("flag", EXCLUDING)
def test_each_excluding_flag_is_given_as_the_cause(results, flag):
    page = report_page(analyse(flagged(results, flag, arm="B")))
    assert (
        page.answer.sentence
        == f"C is slower than A in 4 of 4 comparisons. No verdict for B ({flag})"
    )
    assert page.remarks[0].startswith("8 comparisons: 4 slower, 4 with no verdict.")
    assert page.sections[0].blocks[0].rows == [["B", "128 KiB; 256 MiB", flag, FLAGS[flag].meaning]]
    assert every_point(page, "Arm", "Verdict", "Why") == {
        ("B", NO_VERDICT, flag),
        ("C", Badge("slower", "slower"), ""),
    }


@pytest.mark.parametrize(
    "kind", ["plain", "overhead", "hints", "scaling", "efficiency", "container", "placement"]
)
def test_every_answer_and_each_of_its_figures_and_tables_says_it(tmp_path, kind):
    simulation = Simulation(
        matrix={"taskspernode": ["1", "2"]},
        arms={"default": Arm("MPIIO"), "B": Arm(), "BPIO": Arm("HDF5", 2)},
        parameters={"answer": kind},
        rounds=6,
        repetitions=1,
    )
    results = flagged(read_results(simulation.run_into(tmp_path / "run")), "suspended", arm="B")
    page, note = report_page(analyse(results)), "No verdict for B (suspended)"
    assert page.answer.sentence.endswith(note)
    titles = [each.title for each in page.sections]
    shown = page.sections[1 : titles.index("Every point")]
    captions = [b.caption for each in shown for b in each.blocks if isinstance(b, Figure | Table)]
    assert len(captions) >= 2 and all(each.endswith(f"{note}.") for each in captions)


def test_a_baseline_that_does_not_count_takes_the_others_verdicts_with_it(results):
    page = report_page(analyse(flagged(results, "suspended", arm="A")))
    assert page.answer.sentence.endswith(
        "No verdict for the baseline A (suspended), nor against that baseline"
    )
    assert every_point(page, "Verdict", "Why") == {(NO_VERDICT, "A: suspended")}


def test_arms_that_never_count_in_the_same_round_have_no_verdict(results):
    for number in range(1, 9):
        results = flagged(results, "suspended", arm="AB"[number % 2], round=number)
    assert report_page(analyse(results)).answer.sentence.endswith("No verdict for B (no pair)")


def test_arms_that_the_machine_cannot_run_are_named_each_with_its_reason(results):
    left_out = {"PDI": "The engine lacks PDI.", "romio-4": "This MPI has no ROMIO."}
    manifest = replace(results.manifest, left_out=left_out)
    page = report_page(analyse(replace(results, manifest=manifest)))
    assert page.answer.sentence.endswith("No verdict for PDI and romio-4 (unavailable)")
    assert page.problems == [f"No verdict (unavailable): {each}" for each in left_out.values()]
    assert ("PDI", NO_VERDICT, "unavailable") in every_point(page, "Arm", "Verdict", "Why")


def test_an_arm_that_lost_only_some_rounds_keeps_its_verdict(results):
    assert analyse(flagged(results, "suspended", arm="B", round=1)).unjudged == []


def test_failed_and_flagged_arms_are_in_the_json_the_table_and_the_chart(tmp_path):
    arms = ARMS | {"D": Arm()}
    run = Simulation(matrix={"nodes": ["1"]}, arms=arms, rounds=1).run_into(tmp_path / "run")
    fail_launch(run, 0, 1, 1, "cannot load libpdi")
    stdout = run.launch_folder(0, 1, 1, 2) / "stdout"
    stdout.write_text(stdout.read_text() + "WARNING: incorrect data on read (5 errors found).\n")

    document = iorig_json("report", run.path)
    assert [(each["arm"], each["access"], each["causes"]) for each in document["no_verdict"]] == [
        ("B", None, {"failed": "cannot load libpdi"}),
        ("C", "write", {"data-errors": FLAGS["data-errors"].meaning}),
        ("C", "read", {"data-errors": FLAGS["data-errors"].meaning}),
    ]
    assert document["answer"]["sentence"].endswith("No verdict for B (failed) and C (data-errors).")
    page = ParsedPage(run.report_file)
    assert "Bno verdictfailed" in page.text.replace("n/a", "")
    assert [chart.count("no verdict") for chart in page.texts["svg"]] == [1, 1]


def test_compare_does_not_call_runs_equivalent_without_a_word_on_a_lost_arm(results):
    second = flagged(results, "suspended", arm="B")
    first = flagged(results, "data-errors", arm="C", operation="read")
    page = comparison_page(compare(first, second, 5), Path(), Path())
    assert page.answer.sentence == (
        "Relative to A in each run, the two runs are equivalent within ±5% in 2 comparisons; "
        "comparing two occasions for A, the two runs are equivalent within ±5% in 4 comparisons. "
        "The first run gives no verdict for C (data-errors, reading). "
        "The second run gives no verdict for B (suspended)"
    )
