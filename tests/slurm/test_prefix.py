"""Reaching a login node through a command prefix, here a local one with a home of its own."""

import json
import shutil
from contextlib import closing

import pytest
from support import iorig, write_recipe

from iorig.model.errors import InputError
from iorig.remote import copying
from iorig.remote.agent import Connection, Unreachable
from iorig.schedulers.slurm import login


def test_files_pass_intact_through_a_talkative_prefix_that_uses_a_shell(tmp_path):
    like_ssh = ["env", f"HOME={tmp_path}", "sh", "-c", 'printf Welcome; eval "$*"', "sh"]
    files = {"launches/a b/$é;": bytes(range(256)), "empty": b""}
    with closing(Connection(like_ssh)) as connection:
        connection.call(login.write_files, "it's a run", files)
        sizes = connection.call(login.list_files, "it's a run", ["."])
        assert connection.call(login.read_files, "it's a run", list(sizes)) == files
        with pytest.raises(InputError, match="outside the run directory"):
            connection.call(login.write_files, "it's a run", {"../beside": b""})
    assert [each.name for each in tmp_path.iterdir()] == ["it's a run"]


def test_a_prefix_that_leads_nowhere_is_named():
    with pytest.raises(Unreachable, match="`false iorig` ended with status 1"):
        Connection(["false"]).call(login.jobs, "run")


def test_another_iorig_at_the_far_end_is_named():
    older = ["sh", "-c", """read -r _; echo 'iorig-reply {"result": [{"id": "1"}]}'"""]
    with closing(Connection(older)) as connection, pytest.raises(InputError, match="another iorig"):
        connection.call(login.jobs, "run")

    def added_later() -> None: ...

    with closing(Connection(["env"])) as connection, pytest.raises(InputError, match="another"):
        connection.call(added_later)


def test_only_news_is_copied_and_outcomes_last(tmp_path):
    home, away = tmp_path / "home", tmp_path / "away"
    copying.write(home, {"manifest.json": b"new", "launches/1/stdout": b"a", "launches/0/x": b"x"})
    copying.write(away, {"launches/1/outcome.json": b"{}", "launches/1/stdout": b"abc"})
    copying.write(away, {"manifest.json": b"older", "launches/0/x": b"x", "owners/1/x": b""})
    news = copying.news(copying.sizes(away), home)
    assert list(news) == ["launches/1/stdout", "launches/1/outcome.json"]

    copying.write(away, {"launches/1/stdout": b"ab"})
    assert (away / "launches/1/stdout").read_bytes() == b"abc"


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
