"""Metadata and time limits on several nodes."""

import pytest
from recipe_files import write_study
from support import CHECKOUT, exported, iorig, write_recipe

pytestmark = pytest.mark.cluster

EXAMPLE = CHECKOUT / "docs/examples/directories.xml"
ON_THREE_NODES = ["--site=testbed", "--set=nodes=3", "--set=taskspernode=1", "--set=fsync=0"]


def run(out, *more, **options):
    return iorig(
        "run", EXAMPLE, *ON_THREE_NODES, "--rounds=1", "--out", out, "--no-report", *more, **options
    )


def test_each_phase_works_on_what_another_node_made(testbed, tmp_path):
    run(out := tmp_path / "run", "--set=stonewallSeconds=1", "--set=fileSize=3901")
    rows = exported(out)
    assert [row["access"] for row in rows] == ["create", "stat", "read", "remove"] * 2
    assert {row["nodes"] for row in rows} == {"3"}
    assert all(bool(row["limit_ops_per_s"]) == (row["access"] == "create") for row in rows)
    assert len(list(out.glob("pilots/*/forecast.json"))) == 2
    assert testbed.shell("ls /scratch") == ""


def test_a_round_that_would_outlast_the_job_is_refused(testbed, tmp_path):
    # Transfers this small fill nothing.
    settings = "transferSize=8 maxBytesPerTask=100g stonewallSeconds=100 time_limit=0:03:00"
    options = ["--site=testbed", *(f"--set={each}" for each in settings.split())]
    done = iorig("run", write_study(tmp_path), *options, "--out", tmp_path / "run", status=2)
    assert "ask for a longer job" in " ".join(done.stderr.split())
    assert not list(tmp_path.glob("run/launches/*/*"))


def test_every_node_helps_to_remove_what_a_killed_launch_left(testbed, tmp_path):
    testbed.shell("rm -f ~/helped")
    command = '$launcher iorig-mdbench -F -C -u -n 200000 -d "$$IORIG_DATA"; kill -9 $$$$'
    sizes = {"nodes": 3, "tasks": 3, "taskspernode": 1}
    recipe = write_recipe(tmp_path / "killed.xml", arm="a", command=command, **sizes)
    noting = """srun --mpi=none -N3 -n3 sh -c 'hostname >>~/helped; exec "$0" "$@"'"""
    options = ["--site=testbed", "--rounds=1", f"--set=node_launcher={noting.replace('$', '$$')}"]
    iorig("run", recipe, *options, "--out", tmp_path / "run", "--no-report", status=1)
    assert len(set(testbed.shell("cat ~/helped").split())) == 3
    assert testbed.shell("ls /scratch") == ""
