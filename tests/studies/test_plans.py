"""What the recipes ask of IOR. The rules are those of IOR 3.3.0, which is not run here."""

import shlex

import pytest
from support import iorig

from iorig import registry
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.system.units import GIB, KIB, MIB

EACH_SYNC = ["fsync=0,1", "fsyncBy=engine,afterwards"]


def planned(recipe, *assignments, scale="quick"):
    request = ExperimentSpec(recipe, "slurm", list(assignments), {"scale": scale})
    return list(plan_experiment(request, registry.programs()).plan.configurations())


def check_against_iors_rules(configuration):
    words = shlex.split(configuration.command.partition('"$IORIG_ENGINE"')[2])
    flags = {word.partition("=")[0] for word in words if word.startswith("-")}
    accepted = {
        "POSIX": {"-F", "-e", "--posix.odirect"},
        "MPIIO": {"-F", "-e", "-c", "-V"},
        "HDF5": {"-F", "-c"},
        "NCMPI": {"-c"},
    }[configuration.api]
    if configuration.parameters["fsyncBy"] == "afterwards":
        flags -= {"-e"}
    if "MASTER" in words:
        accepted = accepted & {"-e"} | {"--master.api"}
    assert flags <= accepted | {"-a", "-t", "-b", "-s", "-i", "-w", "-r", "-k", "-o"}, words


@pytest.mark.parametrize(
    ("recipe", "sweeps", "configurations"),
    [
        (
            "mpiio-vs-hdf5",
            ["transferSize=1m", "useFileView=0,1", "romio_ds=automatic,enable", *EACH_SYNC],
            3 * 11 + 6,
        ),
        (
            "api-scaling",
            ["taskspernode=2", "strategy=master,shared,collective,per-task", *EACH_SYNC],
            3 * 14 + 7,
        ),
        ("storage-efficiency", ["taskspernode=2", "api=POSIX,MPIIO", "directIO=0,1"], 3),
    ],
)
def test_what_ior_would_refuse_or_reset_is_left_out(recipe, sweeps, configurations):
    found = planned(recipe, *sweeps)
    assert len(found) == configurations
    for each in found:
        check_against_iors_rules(each)


def test_mpiio_vs_hdf5_at_full_scale_is_as_published():
    found = planned("mpiio-vs-hdf5", "api=HDF5", "collective=1", scale="full")
    assert {each.tasks for each in found} == {2**power for power in range(1, 11)}
    assert {each.transfer_bytes for each in found} == {256 * KIB, 16 * MIB}
    assert {(each.block_bytes, each.segments, each.repetitions) for each in found} == {
        (16 * MIB, 1, 5)
    }
    assert {each.parameters["romio_ds"] for each in found} == {"automatic", "enable", "disable"}


def test_api_scaling_at_full_scale_doubles_the_tasks_up_to_1024():
    found = planned("api-scaling", "api=POSIX", "strategy=shared", scale="full")
    assert [each.tasks for each in found] == [2**power for power in range(11)]


def test_storage_efficiency_at_full_scale_moves_a_gigabyte_for_each_core():
    found = planned("storage-efficiency", scale="full")
    assert {each.bytes_per_pass / each.tasks for each in found} == {GIB}
    assert max(each.tasks for each in found) == 1024


@pytest.mark.parametrize(
    ("recipe", "assignment", "cure"),
    [
        ("mpiio-vs-hdf5", "filePerProc=1", "api-scaling"),
        ("mpiio-vs-hdf5", "romio_ds=disabel", "automatic, enable, disable"),
        ("api-scaling", "filePerProc=1", "set strategy"),
        ("api-scaling", "arm=HDF5", "set api and strategy"),
    ],
)
def test_a_setting_that_would_mislabel_an_arm_is_refused(recipe, assignment, cure):
    assert cure in iorig("plan", recipe, "--set", assignment, status=2).stderr


@pytest.mark.parametrize("scale", ["quick", "testbed", "full"])
@pytest.mark.parametrize(
    ("recipe", "one_arm"),
    [
        ("api-scaling", ["api=HDF5", "strategy=shared"]),
        ("mpiio-vs-hdf5", ["api=NCMPI", "collective=0", "transferSize=1m"]),
        ("collective-aggregation", ["arm=romio-1"]),
    ],
)
def test_the_studies_of_storage_sync_and_read_cold_at_every_scale(recipe, one_arm, scale):
    found = planned(recipe, *one_arm, "nodes=2", scale=scale)
    assert {(each.parameters["fsync"], each.parameters["coldRead"]) for each in found} == {
        ("1", "evict")
    }
