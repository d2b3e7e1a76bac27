"""Runs through a command prefix: a local one that behaves as ssh does, with a mock of Slurm."""

import hashlib
import io
import json
import os
import shutil
import signal
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
from support import iorig, iorig_json, wait_until, write_recipe

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.remote.connection import Connection, Unreachable
from iorig.system.apptainer import sif
from iorig.tools.hosts import host_for

LIKE_SSH = """#!/bin/sh
echo $$ >>{folder}/connections
export HOME="{folder}/far home" PATH={folder}/far-bin:$PATH
printf 'Welcome\\n{{"type": "Answer"}}\\nNo line end'
eval exec "$*"
"""
# Runs one job at a time, at once. A job's id is its process id.
MOCK_SLURM = """#!/bin/bash
case ${0##*/} in
sinfo) echo slurm 0.0 ;;
scontrol) [ "$2" != hostnames ] || hostname ;;
scancel) kill "$2" ;;
squeue)
    read -r id folder <~/job 2>/dev/null || exit 0
    state=RUNNING
    grep -qs '^State:.[^Z]' "/proc/$id/status" || state=COMPLETED
    echo "$id|$state|1|mock|N/A|None|$folder" ;;
sbatch)
    [ "$1" != --test-only ] || exit 0
    script=${*: -1}
    start='echo $$ "${0%/*}" >~/job; echo $$; SLURM_JOB_ID=$$ exec bash "$0" &>"${0%/*}/$$.log"'
    setsid -f bash -c "$start" "$script" 2>/dev/null ;;
esac 2>/dev/null
"""
ENGINE = '"$$IORIG_ENGINE" -a POSIX -w -t 4k -b 4k -o "$$IORIG_DATA/data"'
SITE = """<jube><parameterset name="site">
<parameter name="scheduler">slurm</parameter>
<parameter name="prefix">{folder}/ssh</parameter>
<parameter name="scratch">{folder}/scratch</parameter>
<parameter name="launcher"/>
</parameterset></jube>"""


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


class Cluster:
    """Its run has two rounds of two arms, and the second round waits for `go`."""

    def __init__(self, folder):
        self.folder, self.run = folder, folder / "it's a $run; é"
        self.copies = folder / "far home/.iorig/runs"
        self.copies.mkdir(parents=True)
        write_script(folder / "ssh", LIKE_SSH.format(folder=folder))
        for name in ("sinfo", "scontrol", "scancel", "squeue", "sbatch"):
            write_script(folder / "far-bin" / name, MOCK_SLURM)
        write_script(folder / "site/platform.xml", SITE.format(folder=folder))
        hold = f"touch {folder}/held; until [ -e {folder}/go ]; do sleep 0.05; done"
        command = f"case $$IORIG_DATA in *-round-2.*) {hold};; esac; {ENGINE}"
        recipe = write_recipe(folder / "r.xml", command=command)
        places = ["--site", folder / "site", "--out", self.run]
        self.command = ["iorig", "run", recipe, *places, "--rounds=2", "--no-report"]

    def start(self, *options):
        """Returns once the second round has begun."""
        process = subprocess.Popen(
            [*self.command, *options], stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        wait_until(lambda: (self.folder / "held").exists() or process.poll())
        assert not process.poll(), process.stderr.read()
        return process

    def go(self):
        (self.folder / "go").touch()

    def connections(self):
        return [int(pid) for pid in (self.folder / "connections").read_text().split()]

    def outcomes(self):
        return len(list(self.run.glob("launches/*/*/outcome.json")))


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.go()


def test_results_come_home_as_they_are_made_and_a_lost_connection_loses_none(cluster):
    process = cluster.start()
    wait_until(lambda: cluster.outcomes() == 2)
    (first,) = cluster.connections()
    shell = psutil.Process(first)
    for each in [shell, *shell.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    cluster.go()
    said = process.communicate()[1]
    assert (process.returncode, cluster.outcomes(), len(cluster.connections())) == (0, 4, 2), said
    assert said.count("Submitted job") == 1
    assert not list(cluster.copies.iterdir())


def test_ctrl_c_cancels_the_job_over_the_same_connection(cluster):
    process = cluster.start()
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate()[1]
    assert (process.returncode, cluster.outcomes(), len(cluster.connections())) == (130, 2, 1), said
    assert list(cluster.run.glob("launches/*/round-2.1-*/command"))
    assert not [*cluster.copies.iterdir(), *(cluster.folder / "scratch").iterdir()]
    assert "on 1 node(s): cancelled" in iorig("status", cluster.run).stdout


def test_a_detached_run_comes_home_even_from_another_iorig(cluster):
    cluster.start("--detach").communicate()
    assert "on 1 node(s): running" in iorig("status", cluster.run).stdout
    # A cluster that cannot list its jobs may still have some, so the copy stays.
    (squeue := cluster.folder / "far-bin/squeue").unlink()
    if not shutil.which("squeue"):
        assert "`squeue` is not on the PATH" in iorig("resume", cluster.run, status=2).stderr
    write_script(squeue, MOCK_SLURM)
    cluster.go()
    wait_until(lambda: len(list(cluster.copies.glob("*/launches/*/*/outcome.json"))) == 4)

    write_script(cluster.folder / "far-bin/iorig", "#!/bin/sh\necho iorig 0.0.1")
    status = iorig("status", cluster.run)
    assert "4 done" in status.stdout
    assert "another iorig than this machine (0.0.1 there" in status.stderr
    assert "0.0.1 there" in iorig("resume", cluster.run, status=2).stderr

    (cluster.folder / "far-bin/iorig").unlink()
    iorig("status", cluster.run, "--wait")
    assert "Nothing new" in iorig("resume", cluster.run, "--no-report").stderr
    assert not list(cluster.copies.iterdir())


def test_a_copy_that_the_first_release_left_is_brought_home(cluster):
    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    cluster.go()
    iorig(*cluster.command[1:], "--site=local", f"--scratch={cluster.folder}/scratch")
    created = json.loads((cluster.run / "manifest.json").read_text())["created"]
    shutil.copytree(cluster.run, cluster.copies / digest(f"{cluster.run}{created}"))
    shutil.rmtree(cluster.run / "launches")
    record = {"run": str(cluster.run), "created": created, "prefix": [f"{cluster.folder}/ssh"]}
    (away := cluster.folder / "state/iorig/away").mkdir(parents=True)
    (away / f"{digest(str(cluster.run))}.json").write_text(json.dumps(record))
    assert iorig_json("status", cluster.run)["done"] == 4


def test_any_bytes_pass_and_unread_input_is_never_executed(cluster):
    content, lines = bytes(range(256)) * 1000, []
    with closing(Connection([str(cluster.folder / "ssh")])) as connection:
        connection.output("cat >file", io.BytesIO(content))
        with pytest.raises(InputError, match="exit status 3"):
            connection.output("exit 3", io.BytesIO(b"\nrm file\n" * 50000))
        assert connection.run("cat file", lines.append) == 0
    assert b"".join(lines) == content + b"\n"


def test_an_image_is_sent_again_only_if_its_copy_is_damaged(cluster, monkeypatch, capsys):
    monkeypatch.setattr(sif, "check_whole", lambda _: None)
    (image := cluster.folder / "a.sif").write_bytes(bytes(range(256)) * 5000)
    host = host_for(Site(name="far", scheduler="slurm", prefix=f"{cluster.folder}/ssh"))
    home = str(cluster.copies.parent)
    copy = Path(host._send_image(str(image), home))
    assert host._send_image(str(image), home) == str(copy)
    copy.write_bytes(b"")
    host._send_image(str(image), home)
    assert copy.read_bytes() == image.read_bytes()
    assert capsys.readouterr().err.count("Copying a.sif") == 2


def test_a_prefix_that_leads_nowhere_is_named():
    with pytest.raises(Unreachable, match="`false bash -s` ended with status 1"):
        Connection(["false"]).output("true")


def test_status_never_executes_the_prefix_in_a_manifest(tmp_path):
    run, trace = tmp_path / "run", tmp_path / "executed"
    iorig("run", write_recipe(tmp_path / "r.xml"), "--rounds=1", "--out", run, status=1)
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["site"] |= {"scheduler": "slurm", "prefix": f"sh -c 'touch {trace}'"}
    (run / "manifest.json").write_text(json.dumps(manifest))
    (run / "jobs/1").mkdir(parents=True)

    assert "No job is known" in iorig("status", run).stdout
    assert not trace.exists()


def test_a_slurm_site_on_a_machine_without_slurm(tmp_path, monkeypatch):
    for program in ("iorig", "jube", "bash"):
        (tmp_path / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    done = iorig("run", "pdi-overhead", "--site=slurm", "--out", tmp_path / "run", status=2)
    assert "login node" in done.stderr
    assert not (tmp_path / "run").exists()
