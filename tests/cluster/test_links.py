"""Limited links. Rates are only bounded from above, so a busy machine cannot fail the test."""

import json
import re

import pytest
from cluster_fixture import cluster_named, docker
from support import iorig, write_recipe

MIB = 1 << 20
RATE = MIB
WORKERS = ("node1", "node2", "node3")
# Each of three ranks has 1 MiB, and node1 has the only aggregator.
GATHER = (
    "srun --nodes=3 iorig-hpio --aggregate --region-size=64k --region-count=16 --output=/scratch/f "
    "--hint=iorig_aggregation_mode=always --hint=iorig_aggregation_aggregators=1"
)


def capabilities(cluster, node):
    added = json.loads(docker("inspect", cluster.container(node)))[0]["HostConfig"]["CapAdd"]
    return [name.removeprefix("CAP_") for name in added or ()]


def bytes_through(cluster, node, direction):
    shown = cluster.exec("tc", "-json", "-stats", "qdisc", "show", "dev", direction, node=node)
    return json.loads(shown)[0]["bytes"]


@pytest.mark.cluster
def test_mpi_shares_each_nodes_limited_link(tmp_path, monkeypatch):
    with cluster_named("links") as cluster:
        monkeypatch.setenv("IORIG_TESTBED", cluster.name)
        assert cluster.up("--nodes", 3, "--link-bandwidth", "1m")["link_bytes_per_s"] == RATE
        docker("stop", cluster.container("login"))
        assert cluster.up()["link_bytes_per_s"] == RATE, "a repair keeps the limit"
        assert "limited to 1 MiB/s each way" in iorig("testbed", "status").stdout
        assert capabilities(cluster, "login") == []
        assert capabilities(cluster, "node1") == ["NET_ADMIN"]
        assert int(cluster.shell("srun grep CapPrm /proc/self/status").split()[1], 16) == 0

        # 2 MiB of the 3 cross node1's link: inwards in the write, and outwards in the read.
        # Were the other two limited each on its own, they could reach twice this.
        rates = re.findall(r"^Max (?:Write|Read): +([\d.]+) MiB", cluster.shell(GATHER), re.M)
        assert len(rates) == 2
        assert max(map(float, rates)) <= 1.5 * 1.02
        cluster.shell("srun --nodes=3 head --bytes=4M /dev/zero >/dev/null")
        for direction in ("ingress", "egress"):
            carried = [bytes_through(cluster, node, direction) // MIB for node in WORKERS]
            assert carried == [2, 1, 1], "all of MPI's data, and no output for the login node"

        engine = '$launcher "$$IORIG_ENGINE" -a POSIX -w -t 4k -b 4k -o "$$IORIG_DATA/data"'
        recipe = write_recipe(tmp_path / "r.xml", nodes=1, tasks=1, taskspernode=1, command=engine)
        run = tmp_path / "run"
        iorig("run", recipe, "--site=testbed", "--rounds=1", "--no-report", "--out", run)
        assert json.loads((run / "manifest.json").read_text())["stack"]["link_bytes_per_s"] == RATE

        assert cluster.up("--link-bandwidth", 0)["link_bytes_per_s"] == 0
        assert capabilities(cluster, "node1") == []
        assert "tbf" not in cluster.exec("tc", "qdisc", node="node1")
        refusal = iorig("resume", run, "--max-rounds=4", status=2).stderr
        assert "each link's limit in bytes/s: was 1048576" in " ".join(refusal.split())
