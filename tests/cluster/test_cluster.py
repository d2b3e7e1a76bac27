"""The cluster itself, with no `iorig run`."""

import json
import os
import shlex
import subprocess
from ipaddress import ip_address

import pytest
from cluster_fixture import cluster_named, docker
from support import iorig, iorig_json

pytestmark = pytest.mark.cluster

UNTIL_NO_JOBS = "while squeue --noheader | grep -q .; do sleep 0.3; done"
HALVES = "srun --nodes=2 --label iorig-bench -a MPIIO -c -t 256k -b 1m -G 7 -k -o /scratch/halves"


def test_two_nodes_write_one_file_and_verify_each_others_half(testbed):
    assert len(set(testbed.shell("srun --nodes=2 hostname").split())) == 2
    # -C has each task read what the other node wrote, and -R compares it.
    output = testbed.shell(f"{HALVES} -w -r -R -C && stat --format 'size %s' /scratch/halves")
    assert "size 2097152" in output
    assert "Max Read" in output

    damage = "echo oops | dd of=/scratch/halves bs=1 seek=1500000 conv=notrunc status=none"
    damaged = testbed.shell(f"{damage}; {HALVES} -r -R -C 2>&1 || true; rm /scratch/halves")
    assert "incorrect data" in damaged.lower()
    assert "incorrect data" not in output.lower()


@pytest.mark.parametrize("nodes", [2, 3, 4])
def test_slurms_barrier_waits_for_other_nodes(testbed, nodes):
    """MPI_Init relies on the barrier that Open MPI also uses in MPI_Finalize."""
    program = """
import ctypes, os, pathlib, time
mpi, mark = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL), pathlib.Path("/scratch/late")
mpi.MPI_Init(None, None)
if os.environ["SLURM_PROCID"] == "0":
    time.sleep(1.5)
    mark.touch()
mpi.MPI_Finalize()
os.write(1, b"%r " % mark.exists())
"""
    script = f"srun --nodes={nodes} python3 -c {shlex.quote(program)}; rm /scratch/late"
    assert testbed.shell(script).split() == ["True"] * nodes


def test_workers_that_swap_their_addresses_still_run_jobs(testbed):
    job = (
        "trap 'cat names; rm names' EXIT;"
        "sbatch --quiet --wait --nodes=4 --output=names --wrap 'srun printenv SLURMD_NODENAME'"
    )
    expected = ["node1", "node2", "node3", "node4"]
    assert sorted(testbed.shell(job).split()) == expected
    pair = [testbed.container(node) for node in ("node2", "node4")]
    shown = "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"
    before = docker("inspect", shown, *pair).split()
    docker("kill", *pair)
    # Docker gives the lowest free address to whichever starts first.
    for _, container in sorted(zip(map(ip_address, before), pair, strict=True), reverse=True):
        docker("start", container)
    assert docker("inspect", shown, *pair).split() != before
    testbed.up()
    assert sorted(testbed.shell(job).split()) == expected


def test_a_restarted_worker_is_not_idle_before_its_slurmd_has_registered(testbed):
    def state():
        return iorig_json("testbed", "status", "--name", testbed.name)["nodes"][3]["state"]

    testbed.up()
    worker, controller = testbed.container("node4"), testbed.container("controller")
    started = "SLURM_TIME_FORMAT=%s scontrol show node node4 | grep -oP 'SlurmdStartTime=\\K\\d+'"
    testbed.shell(f"until (($(date +%s) > $({started}))); do sleep 0.1; done")
    docker("kill", worker)
    # The worker cannot register before it has been paused.
    docker("pause", controller)
    docker("start", worker)
    docker("pause", worker)
    docker("unpause", controller)
    try:
        assert state() == "starting"
    finally:
        docker("unpause", worker)
        testbed.up()
    assert state() == "idle"


def test_nodes_have_no_privilege_and_no_port_and_jobs_no_root(testbed):
    containers = json.loads(docker("container", "inspect", *testbed.leftovers("container")))
    assert len(containers) == 6
    for host in (each["HostConfig"] for each in containers):
        assert not any(host[key] for key in ("Privileged", "CapAdd", "PortBindings", "SecurityOpt"))
    assert testbed.shell("srun id -u").split() == [str(os.getuid() or 1000)]


def test_status_asks_slurm_and_exec_passes_on_text_and_exit_status(testbed):
    status = iorig_json("testbed", "status")
    assert status["running"]
    assert status["storage"] == "volume"
    assert [node["name"] for node in status["nodes"]] == ["node1", "node2", "node3", "node4"]

    assert testbed.exec("printf", "%s", "a b; $HOME 'é'") == "a b; $HOME 'é'"
    testbed.shell("exit 7", node="node3", status=7)
    assert "Did you mean" in iorig("testbed", "exec", "--node", "node9", "true", status=2).stderr
    assert "iorig testbed down" in iorig("testbed", "up", "--storage", "/tmp", status=2).stderr


def test_a_node_refuses_a_scratch_that_is_not_the_file_system_asked_for(testbed):
    image = iorig_json("testbed", "status")["image"]
    command = ["docker", "run", "--rm", "--env", "IORIG_FILESYSTEM=lustre", image, "worker"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "and not lustre" in done.stderr


def test_a_second_cluster_on_a_host_folder_from_up_to_down(testbed, tmp_path):
    storage = tmp_path / "my disk é $x"
    storage.mkdir()
    (storage / "mine").write_text("not the cluster's")
    with cluster_named("second") as second:
        assert len(second.up("--nodes", 8, "--storage", storage)["nodes"]) == 8
        key = ("md5sum", "/etc/munge/munge.key")
        assert (
            len({docker("exec", each.container("login"), *key) for each in (testbed, second)}) == 2
        )

        second.shell("srun --nodes=8 sh -c 'touch /scratch/$SLURMD_NODENAME'; echo 42 >answer")
        written = sorted(storage.glob("*/node*"))
        assert [file.name for file in written] == [f"node{number}" for number in range(1, 9)]
        assert written[0].stat().st_uid == (os.getuid() or 1000)
        second.shell(f"rm /scratch/node*; {UNTIL_NO_JOBS}")

        assert len(second.up("--nodes", 2)["nodes"]) == 2
        assert second.exec("sinfo", "--noheader", "--format=%N").split() == ["node[1-2]"]

        # A detached run whose results are still on the cluster when it is taken down.
        run = tmp_path / "run"
        small = ("--set=taskspernode=1", "--set=transferSize=1m", "--set=bytesPerTask=1m")
        elsewhere = {"env": os.environ | {"IORIG_TESTBED": second.name}}
        command = ("run", "pdi-overhead", "--site=testbed", "--rounds=1", "--detach", *small)
        iorig(*command, "--out", run, **elsewhere)
        second.shell(UNTIL_NO_JOBS)
        iorig("testbed", "down", "--name", second.name, "--results", tmp_path / "brought")

        assert iorig_json("status", run)["done"] == 2
        (answer,) = (tmp_path / "brought").glob("*/*")
        assert (answer.read_text(), answer.stat().st_uid) == ("42\n", os.getuid())
        assert [second.leftovers(kind) for kind in ("container", "volume", "network")] == [[]] * 3
        assert [each.name for each in storage.iterdir()] == ["mine"]
    assert iorig_json("testbed", "status")["running"]
