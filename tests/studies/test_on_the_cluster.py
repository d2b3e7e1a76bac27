"""The studies through Slurm, across two nodes."""

import pytest
from results.samples import is_valid
from support import CHECKOUT, exported, iorig

from iorig.model.rundir import RunDirectory
from iorig.tools.runs import read_results

pytestmark = pytest.mark.cluster

SMALL = ["--set=nodes=2", "--set=transferSize=64k", "--set=bytesPerTask=256k"]
HARMLESS_FLAGS = {"", "short", "noisy", "oversubscribed"}


@pytest.mark.parametrize(
    ("recipe", "arms", "component"),
    [("mpiio-vs-hdf5", 11, "romio"), ("api-scaling", 11, "ompio"), ("storage-efficiency", 1, "")],
)
def test_every_arm_runs_on_two_nodes(testbed, tmp_path, recipe, arms, component):
    place = ["--site=testbed", "--scale=testbed", "--out", tmp_path / "run"]
    iorig("run", recipe, *place, *SMALL, "--rounds=1", "--no-report")

    rows = exported(tmp_path / "run")
    assert len({(row["arm"], row["access"]) for row in rows}) == 2 * arms
    assert {(row["nodes"], row["tasks"]) for row in rows} == {("2", "2")}
    assert max(row.get("mpi_io", "") for row in rows) == component
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS


def run_on_the_testbed(folder, recipe, *settings):
    place = ["--site=testbed", "--scale=testbed", "--out", folder / "run"]
    assignments = [f"--set={each}" for each in settings]
    return iorig("run", recipe, *place, *assignments, "--rounds=1", "--no-report")


@pytest.mark.parametrize(
    ("launcher", "wrong"),
    [
        ("mpirun -np $tasks --map-by ppr:$taskspernode:node --bind-to none", set()),
        ("srun --mpi=pmix -N $nodes -n $tasks --ntasks-per-node=$taskspernode", set()),
        ("srun --mpi=pmix -N $nodes -n $tasks --distribution=block", {"cyclic"}),
    ],
    ids=["mpirun", "srun", "srun that insists on block"],
)
def test_ranks_are_laid_out_as_labelled_or_flagged(testbed, tmp_path, launcher, wrong):
    sizes = ["nodes=2", "taskspernode=2", "regionCount=64", "repetitions=1", "arm=romio-2"]
    run_on_the_testbed(tmp_path, "collective-aggregation", *sizes, f"launcher={launcher}")
    rows = read_results(RunDirectory(tmp_path / "run")).measurements
    assert {row.point["layout"] for row in rows if not is_valid(row)} == wrong
    assert all("cb_nodes=4" in row.facts["hints_in_force"].split() for row in rows)


def test_the_offset_between_the_clocks_is_measured_for_ior_4(testbed, tmp_path):
    offset_s = 2.0
    source = (CHECKOUT / "tests/imitated_ior.py").read_text()
    testbed.shell(
        "mkdir -p ~/ior-4; cd ~/ior-4; cat >ior <<'END'\n#!/usr/bin/python3 -S\n"
        f"import sys; sys.argv.insert(1, '4')\n{source}END\nchmod +x ior"
    )
    prologue = f"prologue=export PATH=~/ior-4:$$PATH IMITATED_CLOCK_OFFSET={offset_s}"
    sizes = ["nodes=1,2", "bytesPerTask=1m"]
    run_on_the_testbed(tmp_path, "storage-efficiency", *sizes, prologue)

    results = read_results(RunDirectory(tmp_path / "run"))
    offsets = {len(each.nodes): each.clock_offset_s for each in results.allocations}
    assert offsets == {1: None, 2: pytest.approx(offset_s, abs=0.1)}
    assert {
        (row.facts["engine"], row.nodes, "clock-offset" in row.flags)
        for row in results.measurements
    } == {
        ("ior", 1, False),
        ("ior", 2, True),
    }


def test_pdi_hdf5_runs_on_two_nodes(testbed, tmp_path):
    run_on_the_testbed(tmp_path, "pdi-hdf5", *(each.removeprefix("--set=") for each in SMALL))
    rows = exported(tmp_path / "run")
    assert {(row["api"], row["filePerProc"], row["access"], row["nodes"]) for row in rows} == {
        (api, layout, access, "2")
        for api in ("HDF5", "H5REOPEN", "PDI")
        for layout in "01"
        for access in ("write", "read")
    }
    on_purpose = {"cached", "unsynced"}
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS | on_purpose
