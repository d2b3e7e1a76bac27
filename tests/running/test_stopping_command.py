"""Stopping and budgets through the command, with shell commands whose figures are known."""

import json

import pytest
from support import iorig, iorig_json

CLEAR = ["--metric", r"took (\d+)", "echo took 1", "echo took 2"]


@pytest.fixture
def versus(tmp_path):
    places = ["--out", tmp_path / "run", "--scratch", tmp_path / "scratch"]
    return lambda *arguments, **options: iorig("versus", *places, *arguments, **options)


def test_a_run_that_is_decided_is_finished_until_a_fixed_count_asks_for_more(versus, tmp_path):
    done = versus(*CLEAR, "--json")
    report, run = json.loads(done.stdout), tmp_path / "run"
    assert done.stderr.startswith("Up to 40 launches")
    assert [(each["verdict"], each["pairs"]) for each in report["verdicts"]] == [("slower", 8)]
    assert (report["launches"]["planned"], report["launches"]["pending"]) == (16, 0)
    assert iorig_json("resume", run, "--rounds", 9, "--no-report")["done"] == 18
    assert "8 to 60 in 4 to 30 rounds" in iorig("plan", run, "--max-rounds", 30).stdout
    assert "by the launches of the run" in iorig_json("plan", run)["wall_basis"]


def test_a_budget_ends_a_run_well_and_says_so(versus, tmp_path):
    done = versus("sleep 0.2", "sleep 0.2 ", "--budget", "1s", "--no-report", "--json")
    status = json.loads(done.stdout)
    assert status["done"] == status["planned"] <= 4
    assert "The budget ended the run" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--budget", "90"], "Write it as 2h"),
        (["--budget", "0s"], "above zero"),
        (["--rounds", 5, "--max-rounds", 9], "Give one of them"),
    ],
)
def test_what_is_unclear_is_refused_before_anything_runs(versus, tmp_path, options, cause):
    assert cause in versus(*CLEAR, *options, status=2).stderr
    assert not (tmp_path / "run").exists()
