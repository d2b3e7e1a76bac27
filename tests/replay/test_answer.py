"""What the report makes of a replay, on runs with made-up times."""

import pytest
from simulated_logs import Job
from simulated_runs import Arm, Simulation, report_page

from iorig.analysis.findings import analyse
from iorig.report.blocks import Table
from iorig.report.terminal import report_lines
from iorig.studies.replay.pattern import PARAMETER, to_parameter
from iorig.tools.replay import pydarshan
from iorig.tools.replay.inference import infer
from iorig.tools.runs import read_results

MIB = 2**20


@pytest.fixture
def findings_of(tmp_path):
    """The application's second phase makes fewer calls than its first, but takes far longer."""
    job = Job(8).add("POSIX", "/out", writes={MIB: 800}, F_WRITE_TIME=8 * 2.0)
    job.add("POSIX", "/in", reads={8 * MIB: 80}, F_READ_TIME=8 * 64.0)
    job.partial = ["POSIX"]
    original = to_parameter(infer(pydarshan.read(str(job.write(tmp_path / "log")))))

    def findings(slowdown, original=original, opening_s=(0, 0)):
        before, after = (seconds * 1e6 for seconds in opening_s)
        run = Simulation(
            matrix={"phase": ["1", "2"]},
            arms={
                "original": Arm(per_open_us=before),
                "collective": Arm("MPIIO", slowdown=slowdown, per_open_us=after),
            },
            parameters={"answer": "replay", PARAMETER: original},
        ).run_into(tmp_path / "run")
        return analyse(read_results(run))

    return findings


@pytest.fixture
def page_of(findings_of):
    return lambda *arguments, **named: report_page(findings_of(*arguments, **named))


def test_the_answer_is_the_change_that_saves_the_application_most_time(page_of):
    page = page_of(slowdown=0.5)
    assert page.answer.sentence.startswith(
        "The change that helps most is collective, for reading in phase 2: 2.0 times faster"
    )
    blocks = {section.title: section.blocks for section in page.sections}
    _, reading = (b for b in blocks["The original beside the replay"] if isinstance(b, Table))
    rows = {name: values for name, *values in reading.rows}
    assert rows["Tasks"] == ["8", "1"]
    assert rows["Transfer size"] == ["8 MiB", "1 MiB"]
    assert rows["Read volume"] == ["640 MiB", "1.5 GiB"]
    assert rows["Read bandwidth"][0] == "10.0 MiB/s"
    assert "Write volume" not in rows
    assert "lower bounds" in blocks["What the replay does not imitate"][0]


def test_when_nothing_helps_it_says_so(page_of):
    sentence = page_of(slowdown=1.5).answer.sentence
    assert sentence.startswith("No alternative is faster than the original. This run was scaled")


def test_advice_from_a_scaled_down_run_says_so(page_of):
    assert "scaled down (phase 2 had 1 of 8 tasks)" in page_of(slowdown=0.5).answer.sentence


@pytest.mark.parametrize(
    ("passes", "reduction"), [(3, None), (24, "(phase 1 had 1.5 GiB of 12 GiB)")]
)
def test_a_run_with_every_task_is_scaled_down_only_by_its_volume(
    page_of, tmp_path, passes, reduction
):
    job = Job(1).add("POSIX", "/out", 0, writes={MIB: 512 * passes})
    original = to_parameter(infer(pydarshan.read(str(job.write(tmp_path / "one task")))))
    sentence = page_of(slowdown=0.5, original=original).answer.sentence
    assert sentence.startswith("The change that helps most is collective")
    assert reduction in sentence if reduction else "scaled" not in sentence


# The transfers of the original take 0.2 s to write and 0.1 s to read.
@pytest.mark.parametrize(
    ("slowdown", "opening_s"),
    [(0.8, (1.8, 0)), (0.5, (1.8, 1.8)), (1, (0.09, 0)), (0.9, (0, 0.5))],
    ids=["nine tenths", "both arms", "the whole gain", "the whole loss"],
)
def test_there_is_no_advice_where_opening_and_closing_decide(page_of, slowdown, opening_s):
    page = page_of(slowdown, opening_s=opening_s)
    assert page.answer.sentence.startswith("No advice: opening and closing")
    assert "--scale full" in page.answer.sentence
    table = next(each for each in page.sections if each.title.startswith("Which")).blocks[0]
    assert [row[-1].text for row in table.rows] == ["open and close decide"] * 2


def test_advice_comes_from_the_comparisons_that_the_transfers_decide(page_of):
    sentence = page_of(slowdown=0.5, opening_s=(0.15, 0.15)).answer.sentence
    assert sentence.startswith("The change that helps most is collective, for writing in phase 1")
    assert "decided 1 of the 2 comparisons" in sentence


@pytest.mark.parametrize(
    ("opening_s", "listed"), [((1.8, 0), []), ((0.15, 0.15), ["write, phase=1"])]
)
def test_the_terminal_names_no_winner_that_the_answer_withholds(findings_of, opening_s, listed):
    findings = findings_of(slowdown=0.5, opening_s=opening_s)
    lines = [line.plain.strip() for line in report_lines(report_page(findings), findings, None)]
    winners = [line.partition(":")[0] for line in lines if ": collective is " in line]
    assert winners == listed


def test_an_edited_record_of_the_original_costs_only_the_comparison(page_of):
    page = page_of(slowdown=0.5, original="%7B")
    assert "faster" in page.answer.sentence
    assert "is not as `iorig replay` wrote it" in page.problems[-1]
