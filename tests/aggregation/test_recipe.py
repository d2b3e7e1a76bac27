import csv
import os
import re

import pytest
from recipe_files import planned
from results.samples import is_valid
from support import iorig, iorig_json

from iorig.model.rundir import RunDirectory
from iorig.tools.runs import read_results

RECIPE = "collective-aggregation"


def test_every_arm_runs_as_what_it_is_called(tmp_path):
    arms = ["romio-1", "ompio", "vulcan", "library", "ring-2", "packed-1"]
    settings = [f"arm={','.join(arms)}", "regionCount=512", "repetitions=1"]
    flags = [word for setting in settings for word in ("--set", setting)]
    iorig("run", RECIPE, "--out", tmp_path / "run", "--rounds", 1, "--no-report", *flags)
    rows = list(csv.DictReader(iorig("export", tmp_path / "run").stdout.splitlines()))
    assert sorted((row["arm"], row["access"], row["engine"]) for row in rows) == sorted(
        (arm, access, "hpio") for arm in arms for access in ("write", "read")
    )
    assert {row["arm"]: row["mpi_io"] for row in rows} == {
        "romio-1": "romio",
        "ompio": "ompio",
        "vulcan": "ompio",
        "library": "ompio",
        "ring-2": "ompio",
        "packed-1": "ompio",
    }
    flags = {flag for row in rows for flag in row["flags"].split(";")}
    assert flags <= {"", "short", "oversubscribed"}
    texts = [path.read_text() for path in (tmp_path / "run").rglob("std*") if path.is_file()]
    summaries = [
        line for text in texts for line in text.splitlines() if "iorig-aggregation:" in line
    ]
    teams = [re.search(r"took 1, passed on 0; (.*), stripe_size", each)[1] for each in summaries]
    assert sorted(teams) == [
        *2 * ["aggregators 1 packed, nodes 1, order nd_rank_shift"],
        *2 * ["aggregators 2, nodes 1, order nd_rank_shift"],
        *2 * ["aggregators 2, nodes 1, order ring"],
    ]


def test_the_vulcan_arm_has_ompio_aggregate_on_two_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_fcoll_base_verbose", "10")
    flags = ["--set=arm=ompio,vulcan", "--set=baseline=ompio", "--set=regionCount=512"]
    iorig("run", RECIPE, "--out", tmp_path / "run", "--rounds=1", "--no-report", *flags)
    said = [path.read_text() for path in (tmp_path / "run").rglob("stderr")]
    loaded = [set(re.findall(r"found loaded component (\w+)", text)) for text in said]
    assert sorted(each == {"vulcan"} for each in loaded) == [False, True]


@pytest.mark.parametrize("promise", [0, 1])
def test_the_answer_says_whether_the_library_was_promised_a_sole_writer(tmp_path, promise):
    settings = ["arm=ring-1", "regionCount=512", "repetitions=1", f"soleWriter={promise}"]
    flags = [f"--set={setting}" for setting in settings]
    answer = iorig_json("run", RECIPE, "--out", tmp_path / "run", "--rounds=1", *flags)["answer"]
    printed = next(tmp_path.rglob("stderr")).read_text()
    assert ("promised" in answer.get("method", "")) == ("sole writer" in printed) == bool(promise)


@pytest.mark.parametrize(
    ("settings", "kept"),
    [([], False), (["soleWriter=0"], True), (["soleWriter=0", "regionSpacing=0k"], False)],
    ids=["default", "no-promise", "no-gaps"],
)
def test_stock_arms_leave_gaps_alone_when_the_library_must(settings, kept):
    for each in planned(RECIPE, "arm=romio-1,ompio,vulcan", *settings).configurations():
        switch = "romio_cb_write=disable" if each.arm == "romio-1" else "write_datasieving=0"
        assert (switch in each.command) == kept


def test_the_testbed_scale_crosses_arms_with_layouts():
    plan = iorig_json("plan", RECIPE, "--scale", "testbed")
    assert plan["configurations"] == 11 * 2
    assert plan["bytes_per_pass"] == 11 * 2 * 12 * 8192 * 256


def test_an_unknown_arm_is_refused():
    done = iorig("plan", RECIPE, "--set", "arm=romio-1,spiral-4", status=2)
    assert "the arm spiral-4 is unknown" in " ".join(done.stderr.split())


@pytest.fixture
def under_mpich(mpich, tmp_path, monkeypatch):
    """The arguments of a small run with MPICH's own mpirun and a benchmark built for it."""
    (tmp_path / "mpirun").write_text('#!/bin/sh\nexec mpirun.mpich "$@"\n')
    (tmp_path / "mpirun").chmod(0o755)
    (tmp_path / "iorig-hpio").symlink_to(mpich.folder / "bin/iorig-hpio")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    sizes = ["--set=arm=romio-1,romio-2,ompio", "--set=regionCount=512", "--set=repetitions=1"]
    return ["run", RECIPE, "--out", tmp_path / "run", "--rounds=1", "--no-report", *sizes]


def test_mpich_has_no_ompio_and_its_romio_takes_the_hints(under_mpich, tmp_path):
    assert "has no OMPIO" in iorig(*under_mpich, status=2).stderr
    iorig(*under_mpich, "--skip-unavailable")
    rows = read_results(RunDirectory(tmp_path / "run")).measurements
    assert {row.arm for row in rows if is_valid(row)} == {"romio-1", "romio-2"}
    assert all(f"cb_nodes={row.arm[-1]}" in row.facts["hints_in_force"].split() for row in rows)


def test_an_ompio_arm_that_romio_served_gives_no_verdict(under_mpich, tmp_path):
    (tmp_path / "mpirun").unlink()
    iorig(*under_mpich, "--set=launcher=mpirun.mpich -np $tasks")
    rows = read_results(RunDirectory(tmp_path / "run")).measurements
    assert {row.arm for row in rows if "wrong-mpi-io" in row.flags} == {"ompio"}
