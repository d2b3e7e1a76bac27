"""The cluster on real Lustre."""

import csv
import json
import os
import re
import time

import psutil
import pytest
from support import iorig

from iorig.model.errors import InputError
from iorig.system.units import GIB, KIB, MIB
from iorig.tools.testbed import guest
from iorig.tools.testbed.cluster import Cluster
from iorig.tools.testbed.guest import monitor

pytestmark = [pytest.mark.lustre, pytest.mark.timeout(3600)]


def as_root(machine, script):
    return machine.shell.run("bash", "-ec", script, purpose="a test's script")


def evaluate(cluster, expression, node="login"):
    program = (
        "from pathlib import Path; from iorig.system.lustre import *; import msgspec;"
        f"print(msgspec.json.encode({expression}).decode())"
    )
    return json.loads(cluster.exec("python", "-c", program, node=node))


def qemu(machine):
    return psutil.Process(int((machine.shell.folder / "qemu.pid").read_text()))


def test_each_node_has_a_client_of_its_own(cluster):
    nodes = ("login", "node1", "node2")
    clients = {cluster.exec("lfs", "getname", "/scratch", node=node) for node in nodes}
    assert len(clients) == len(nodes)


def test_the_guest_listens_on_loopback_alone(machine):
    assert {each.laddr.ip for each in qemu(machine).net_connections()} == {"127.0.0.1"}


def test_layouts_written_on_one_node_are_read_back_on_another(cluster, machine, folder, request):
    dissolve = "lctl pool_remove iorig.pair 'OST[2-3]'; lctl pool_destroy iorig.pair"
    request.addfinalizer(lambda: as_root(machine, dissolve))
    as_root(machine, "lctl pool_new iorig.pair; lctl pool_add iorig.pair 'OST[2-3]'")
    printed = cluster.shell(
        f"""
        cd {folder}
        lfs setstripe -S 64k -o 3,0,2 listed
        lfs setstripe -E 1m -L mdt -E eof -S 1m -c 1 on-mdt
        lfs setstripe -S 1m -C 6 overstriped
        lfs setstripe -S 2m -c 2 -p pair pooled
        lfs setstripe -E 1m -S 1m -c 1 -E 8m -S 1m -c 2 -E eof -S 4m -c 4 progressive
        dd if=/dev/zero of=progressive bs=1M count=2
        for file in *; do lfs getstripe --yaml $file; done
        """,
        node="node1",
    )
    layouts = evaluate(cluster, f"read_layouts(Path('{folder}'))", node="node2")
    assert [(each["file"], each["stripe_count"], each["stripe_bytes"]) for each in layouts] == [
        ("listed", 3, 64 * KIB),
        ("on-mdt", 0, MIB),
        ("overstriped", 6, MIB),
        ("pooled", 2, 2 * MIB),
        ("progressive", 1, MIB),
        ("progressive", 2, MIB),
    ]
    targets = [target for each in layouts for target in each["targets"]]
    assert targets == [int(index) for index in re.findall(r"l_ost_idx:\s*(\d+)", printed)]


def test_targets_version_and_quota_are_those_of_the_servers(
    cluster, machine, osts, folder, request
):
    uid = cluster.exec("id", "-u").strip()
    lift = f"for whose in '-u {uid}' '-p 7'; do lfs setquota $whose -B 0 /mnt/client/0; done"
    request.addfinalizer(lambda: as_root(machine, lift))
    ask = (
        "[ost_count(Path('/scratch')), client_version(), quota_room(Path('/scratch')),"
        f" quota_room(Path('{folder}'))]"
    )
    version = as_root(machine, "lctl get_param -n version").strip()
    assert evaluate(cluster, ask) == [len(osts), version, None, None]
    as_root(
        machine,
        f"""
        lfs project -s -p 7 {folder.replace("/scratch", "/mnt/client/0")}
        lfs setquota -u {uid} -B 8G /mnt/client/0
        lfs setquota -p 7 -B 1G /mnt/client/0
        """,
    )
    *_, user_room, project_room = evaluate(cluster, ask)
    assert 7 * GIB < user_room <= 8 * GIB
    assert GIB - MIB < project_room <= GIB


def test_a_run_stores_each_layout_and_flags_one_that_differs(cluster, machine, osts, tmp_path):
    cluster.up("--ost-bandwidth", "64m")
    settings = ("nodes=2", "transferSize=1m", "bytesPerTask=4m", f"stripeCount=2,{len(osts) + 1}")
    iorig(
        *("run", "pdi-overhead", "--site", "testbed", "--scale", "testbed", "--rounds", 1),
        *(f"--set={each}" for each in settings),
        *("--out", tmp_path / "run"),
        env={**os.environ, "IORIG_TESTBED": cluster.name},
    )
    manifest = json.loads((tmp_path / "run" / "manifest.json").read_text())
    assert manifest["stack"]["ost_bytes_per_s"] == 64 * MIB
    version = as_root(machine, "lctl get_param -n version").strip()
    method = iorig("report", tmp_path / "run", "--format", "markdown").stdout
    assert f"lustre (lfs {version})" in method
    rows = list(csv.DictReader(iorig("export", tmp_path / "run").stdout.splitlines()))
    assert {row["filesystem"] for row in rows} == {"lustre"}
    assert {"emulated" in row["flags"] for row in rows} == {machine.emulated}
    flagged = {("stripeCount=2" in row["point"], "layout-differs" in row["flags"]) for row in rows}
    assert flagged == {(True, False), (False, True)}
    outcomes = [json.loads(file.read_text()) for file in tmp_path.rglob("outcome.json")]
    fewest, *wide = sorted({each["stripe_count"] for one in outcomes for each in one["layouts"]})
    assert fewest == 2
    # Lustre may give a quarter fewer stripes than a directory's default (lod_stripe_count_min).
    assert len(osts) - len(osts) // 4 <= min(wide) <= max(wide) <= len(osts)


def test_a_limit_holds_an_ost_back_and_reaches_the_nodes(cluster, folder):
    ask = "ost_bandwidth_limit(__import__('os').environ)"
    assert cluster.up("--ost-bandwidth", "1m")["ost_bytes_per_s"] == MIB
    assert evaluate(cluster, ask, node="node1") == MIB
    cluster.shell(f"dd if=/dev/zero of={folder}/limited bs=1M count=16 conv=fsync", node="node1")
    # Straight after the write, the server's cache would hold all of it.
    started = time.monotonic()
    cluster.shell(f"cat {folder}/limited >/dev/null", node="node2")
    # QEMU lets a request through before it charges for it, and Lustre's are up to 4 MiB.
    assert time.monotonic() - started > 8
    assert cluster.up("--ost-bandwidth", 0)["ost_bytes_per_s"] == evaluate(cluster, ask) == 0


def test_a_guest_keeps_its_targets(cluster, osts):
    with pytest.raises(InputError, match=f"with {len(osts)} OSTs"):
        guest.start(Cluster(cluster.name).state_folder, 3, 5 if len(osts) == 4 else 4, None)


def test_bring_up_formats_nothing_that_holds_data(machine):
    as_root(machine, "echo thesis >/root/precious")
    with pytest.raises(InputError, match="/root/precious holds data"):
        machine.shell.run_script(
            "bring-up.sh", "up", "1", "/root/mdt", "/root/precious", purpose=""
        )
    assert as_root(machine, "cat /root/precious; test ! -e /root/mdt") == "thesis\n"


def test_a_guest_that_died_comes_back_with_its_home_folder_and_limit(cluster, machine, osts):
    cluster.up("--ost-bandwidth", "8m")
    cluster.shell("echo kept >result; sync")
    qemu(machine).kill()
    cluster.up("--storage", "lustre")
    assert cluster.shell("cat result; stat -f -c %T /scratch") == "kept\nlustre\n"
    assert len(set(cluster.shell("srun --nodes=2 hostname").split())) == 2
    disks = monitor.ask(machine.shell.folder / "qmp.sock", "query-block")
    assert [each["inserted"]["bps"] for each in disks].count(8 * MIB) == len(osts)
