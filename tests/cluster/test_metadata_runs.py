"""Metadata and time limits on several nodes."""

import pytest
from recipe_files import write_study
from support import CHECKOUT, exported, iorig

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


def test_the_nodes_of_a_job_share_the_removal_of_one_directory(testbed):
    remove = (
        "from pathlib import Path; from iorig.running import cleanup; "
        "from iorig.system import removal; removal._ALONE_S = 0; removal._PASSES = 0; "
        "cleanup.Nodes(3, 'srun --mpi=none -N3 -n3').remove(Path('/scratch/many'))"
    )
    # With no pass of its own, the first node leaves only what the three tasks did not take.
    left = testbed.shell(
        "mkdir /scratch/many; touch /scratch/many/{1..300}; "
        f'salloc --quiet -N3 /opt/iorig/.venv/bin/python -c "{remove}"; '
        "ls /scratch/many; rm -r /scratch/many"
    )
    assert left == ""
