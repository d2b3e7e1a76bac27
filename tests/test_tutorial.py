"""The tutorial's commands, taken from the page itself."""

import os
import re
import subprocess

import pytest
from support import CHECKOUT, exported

PAGE = (CHECKOUT / "docs/tutorial.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])

# iorig is installed already, so `make` runs only its last line. The shared cluster must stay up.
ONE_ROUND = """
make() {
    last=$(command make -C "$CHECKOUT" --no-print-directory --dry-run "$@" | tail -n 1)
    eval "${last#.venv/bin/}"
}
iorig() {
    case "$1 $2" in
        "run "*) command iorig "$@" --rounds 1 ;;
        "testbed down") command iorig "$@" --help ;;
        *) command iorig "$@" ;;
    esac
}
"""
# With no cluster, the shipped template is the site, `plan` runs, and the rest is only parsed.
NO_CLUSTER = """
spack() { [ "$*" = install ] || test -f "$CHECKOUT/$3/spack.yaml"; }
iorig() {
    [ "$1 $2" != "site init" ] || { mkdir -p "$3"; cp -r "$CHECKOUT/sites/slurm/." "$3"; }
    if [ "$1" = plan ]; then command iorig "$@"; else command iorig "$@" --help >/dev/null; fi
}
"""


def blocks(title, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", SECTIONS[title], re.MULTILINE | re.DOTALL)
    assert found, title
    return found


def follow(folder, *titles, functions=ONE_ROUND):
    script = functions + "".join(block for title in titles for block in blocks(title, "sh"))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"CHECKOUT": str(CHECKOUT), "IORIG_OWN_PACKAGES": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo_gives_an_answer_and_rows(tmp_path):
    assert "PDI stand-in" in follow(tmp_path, "Run the demo", "Read the answer")
    (run,) = (tmp_path / "runs").iterdir()
    assert (run / "report.html").is_file()
    assert len({row["point"] for row in exported(run)}) == 6
    assert ",PDI," in (tmp_path / "demo.csv").read_text()


def test_the_changed_experiment_syncs(tmp_path):
    follow(tmp_path, "Change the experiment")
    rows = exported(tmp_path / "runs/cold")
    assert {int(row["transfer_bytes"]) for row in rows} == {2**20, 2**22}
    assert not any("unsynced" in row["flags"] for row in rows)


@pytest.mark.cluster
def test_the_testbed_runs_on_one_two_and_four_nodes(testbed, tmp_path):
    follow(tmp_path, "Use several nodes")
    assert {row["nodes"] for row in exported(tmp_path / "runs/cluster")} == {"1", "2", "4"}


def test_the_recipe_judges_dd_by_its_own_time(tmp_path):
    (tmp_path / "blocks.xml").write_text(*blocks("Write a recipe", "xml"))
    follow(tmp_path, "Write a recipe")
    rows = exported(tmp_path / "runs/blocks")
    assert {(row["arm"], row["metric"]) for row in rows} == {("4k", "write_s"), ("1M", "write_s")}
    assert all(float(row["value"]) > 0 for row in rows)


def test_the_full_scale_is_planned_for_a_real_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    assert "TiB" in follow(tmp_path, "Move to a real cluster", functions=NO_CLUSTER)
