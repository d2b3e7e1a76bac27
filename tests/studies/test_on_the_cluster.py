"""The three studies through Slurm, across two nodes."""

import pytest
from support import exported, iorig

pytestmark = pytest.mark.cluster

SMALL = ["--set=nodes=2", "--set=transferSize=64k", "--set=bytesPerTask=256k"]
HARMLESS_FLAGS = {"", "cached", "unsynced", "short", "noisy", "oversubscribed"}


@pytest.mark.parametrize(
    ("recipe", "arms", "component"),
    [("mpiio-vs-hdf5", 11, "romio"), ("api-scaling", 11, None), ("storage-efficiency", 1, None)],
)
def test_every_arm_runs_on_two_nodes(testbed, tmp_path, recipe, arms, component):
    place = ["--site=testbed", "--scale=testbed", "--out", tmp_path / "run"]
    iorig("run", recipe, *place, *SMALL, "--rounds=1", "--no-report")

    rows = exported(tmp_path / "run")
    assert len({(row["arm"], row["access"]) for row in rows}) == 2 * arms
    assert {(row["nodes"], row["tasks"], row.get("mpi_io")) for row in rows} == {
        ("2", "2", component)
    }
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS
