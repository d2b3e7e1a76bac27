"""What the report makes of a replay, on runs with made-up times."""

import pytest
from simulated_logs import Job
from simulated_runs import Arm, Simulation

from iorig.analysis.findings import analyse
from iorig.replay import pydarshan
from iorig.replay.inference import infer
from iorig.replay.pattern import PARAMETER, to_parameter
from iorig.report.blocks import Table
from iorig.report.summary import report_page
from iorig.results.load import load_results

MIB = 2**20


@pytest.fixture
def page_of(tmp_path):
    """The application's second phase makes fewer calls than its first, but takes far longer."""
    job = Job(8).add("POSIX", "/out", writes={MIB: 800}, F_WRITE_TIME=8 * 2.0)
    job.add("POSIX", "/in", reads={8 * MIB: 80}, F_READ_TIME=8 * 64.0)
    job.partial = ["POSIX"]
    original = to_parameter(infer(pydarshan.read(str(job.write(tmp_path / "log")))))

    def page(slowdown, original=original):
        run = Simulation(
            matrix={"phase": ["1", "2"]},
            arms={"original": Arm(), "collective": Arm("MPIIO", slowdown=slowdown)},
            parameters={"answer": "replay", PARAMETER: original},
        ).run_into(tmp_path / "run")
        return report_page(analyse(load_results(run)))

    return page


def test_the_answer_is_the_change_that_saves_the_application_most_time(page_of):
    page = page_of(slowdown=0.5)
    assert page.answer.sentence.startswith(
        "The change that helps most is collective, for reading in phase 2: time -"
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
    assert page_of(slowdown=1.5).answer.sentence == "No alternative is faster than the original"


def test_an_edited_record_of_the_original_costs_only_the_comparison(page_of):
    page = page_of(slowdown=0.5, original="%7B")
    assert "faster" in page.answer.sentence
    assert "is not as `iorig replay` wrote it" in page.problems[-1]
