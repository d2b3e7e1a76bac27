import subprocess
import sys

import pytest
from simulated_runs import Simulation
from support import CHECKOUT, iorig, iorig_json

import iorig as api


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    iorig("import", CHECKOUT / "tests/importing/cases/stripe-sweep.log", "--out", folder / "other")
    return [Simulation().run_into(folder / "run").path, folder / "other"]


def test_verdicts_are_those_of_the_report_and_join_the_rows(runs):
    printed = iorig_json("report", runs[0], "--margin", "60")["verdicts"]
    origin = {
        "run_id": api.read_rows(runs[0])[0]["run_id"],
        "recipe": "simulation",
        "site": "nowhere",
    }
    assert api.read_verdicts(runs[0], margin=60) == [each | origin for each in printed]
    assert len(api.read_verdicts(runs[0], str(runs[0]))) == 2 * len(printed) == 8


def test_rows_of_several_runs_have_the_same_keys(runs):
    rows = api.read_rows(runs)
    assert rows == api.read_rows(*runs)
    assert len(rows) == sum(len(api.read_rows(each)) for each in runs)
    assert len({frozenset(each) for each in rows}) == 1
    assert len({each["run_id"] for each in rows}) == 2


def test_bad_input_is_named(runs, tmp_path):
    with pytest.raises(api.InputError, match=f"{tmp_path} is not a run directory"):
        api.read_verdicts([runs[0], tmp_path])
    with pytest.raises(api.InputError, match="margin"):
        api.read_verdicts(runs, margin=-1)


def test_the_example_runs(runs):
    command = [sys.executable, CHECKOUT / "docs/examples/verdicts.py", *runs]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert (printed.count(" slower "), printed.count(" equivalent ")) == (2, 2)
