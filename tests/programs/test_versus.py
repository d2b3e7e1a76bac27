"""`iorig versus`, as a user types it."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import exported, iorig, iorig_json

from iorig import registry
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.tools.versus import Versus

MPI_PROGRAM = r"""
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, size, calls = 0, all, mode = MPI_MODE_CREATE | MPI_MODE_WRONLY;
    char data[4096] = {0};
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (MPI_File_open(MPI_COMM_WORLD, argv[1], mode, MPI_INFO_NULL, &file))
        MPI_Abort(MPI_COMM_WORLD, 1);
    for (int at = 0; at < 4096; at += PIECE, calls++)
        MPI_File_write_at(file, rank * 4096 + at, data, PIECE, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Reduce(&calls, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks made %d calls\n", size, all);
    return MPI_Finalize();
}
"""


@pytest.fixture
def versus(tmp_path):
    def run(*arguments, **options):
        places = ["--out", "run", "--scratch", tmp_path / "scratch"]
        return iorig("versus", *places, *arguments, cwd=tmp_path, **options)

    return run


def test_fio_is_judged_by_its_own_bandwidth(versus, tmp_path):
    fio = 'fio --name=w --rw=write --bs=4k --directory="$IORIG_DATA"'
    # fio prints the first in KiB/s, and the second in MiB/s.
    commands = [f"{fio} --size=64k --rate=1m", f"{fio} --size=4m --rate=64m"]
    metric = ["--metric", r"WRITE: bw=([\d.]+)", "--unit=MiB/s", "--better=higher"]
    said = versus("--name=slow", "--name=fast", *metric, *commands, "--rounds=8", "--json").stdout

    (verdict,) = json.loads(said)["verdicts"]
    assert (verdict["arm"], verdict["verdict"]) == ("fast", "faster")
    scales = {"K": 1 / 1024, "M": 1, "G": 1024}
    printed = [
        re.search(r"WRITE: bw=([\d.]+)(.)iB/s", each.read_text())
        for each in tmp_path.glob("run/launches/*/*/stdout")
    ]
    assert {each[2] for each in printed} >= {"K", "M"}
    assert sorted(float(row["value"]) for row in exported(tmp_path / "run")) == pytest.approx(
        sorted(float(each[1]) * scales[each[2]] for each in printed)
    )


def test_it_runs_here_resumes_and_leaves_a_recipe_for_jube(versus, tmp_path):
    (tmp_path / "versus.xml").write_text("mine")
    (tmp_path / "input").write_text("cost $5, 7 <each>\n")
    (tmp_path / "app").write_text('#!/bin/sh\ncat "$1" && touch "$IORIG_DATA/file"\n')
    (tmp_path / "app").chmod(0o755)
    commands = [
        "./app input $1$2",
        "for n in 9; do\n  echo 'cost $5,' $n \"<each>\" # a,b|||c\ndone",
    ]
    typed = ["--metric", r"\$5, (\d+) <each>$", *commands, "--no-report"]
    versus(*typed, "--rounds=1")
    versus(*typed, "--rounds=2")

    values = sorted((float(row["value"]), row["arm"]) for row in exported(tmp_path / "run"))
    assert values == [(7, commands[0])] * 2 + [(9, " ".join(commands[1].split()))] * 2
    assert (tmp_path / "versus.xml").read_text() == "mine"
    assert "different experiment" in versus(*typed, "true", status=2).stderr

    recipe = tmp_path / "run/inputs/recipe/versus.xml"
    table = subprocess.check_output(["jube", "run", recipe, "-e", "-r"], text=True, cwd="/")
    assert re.findall(r",figure,([\d.]+)$", table, re.MULTILINE) == ["7.0", "9.0"]


def test_it_needs_neither_an_engine_nor_mpi(versus, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("bash", "sh", "env", "jube", "iorig"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    versus("true", "true", "--rounds=1", env=os.environ | {"PATH": str(tmp_path / "bin")})
    assert {row["arm"] for row in exported(tmp_path / "run")} == {"true", "true (2)"}
    stack = json.loads((tmp_path / "run/manifest.json").read_text())["stack"]
    assert (stack["engine"], stack["versions"]["mpi"]) == (None, "")


def test_figures_that_are_all_zero_are_no_measurement(versus):
    said = versus("echo t=0", "echo t=0.0", r"--metric=t=(\S+)", "--rounds=1", status=1).stderr
    assert "no valid measurement" in said


PIECES = ["$", "$$", "${arm}", "$arm", "$nodes", ",", "|||", "|", "~", "'", '"', "<", "&", "\\"]
PIECES += ["\n", " ", "a", "é", "{", "}", "]]>", "$jube_wp_id", "$(", "#", "$unknown"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join).map(str.strip)


@settings(max_examples=4, phases=[Phase.generate])
@given(st.lists(TEXTS.filter(bool), min_size=8, max_size=8, unique=True))
def test_text_stays_as_it_was_typed(tmp_path_factory, texts):
    recipe = tmp_path_factory.mktemp("text") / "versus.xml"
    regex = f" {re.escape(texts[0])}(1)$"
    commands = [f"printf %s {shlex.quote(text)}" for text in texts]
    names = [" ".join(f"{number}{text}".split()) for number, text in enumerate(texts)]
    recipe.write_text(Versus(commands, names, regex).recipe("/a, $b", []))
    (point,) = plan_experiment(ExperimentSpec(str(recipe)), registry.programs()).plan.points
    assert [each.arm for each in point.configurations] == names
    assert texts == [
        subprocess.check_output(["bash", "-c", each.command], text=True)
        for each in point.configurations
    ]
    first = point.configurations[0]
    assert (point.baseline, first.directory) == (names[0], "/a, $b")
    assert re.fullmatch(first.patterns[0].regex, f" {texts[0]}1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["true"], "two commands or more"),
        (["true", "false", "--name=a"], "once for each"),
        (["true", "false", "--metric=took"], "0 groups"),
        (["true", "false", "--better=higher"], "describe --metric"),
        (["./absent", "true"], "there is no"),
    ],
)
def test_a_slip_is_named_and_leaves_nothing(versus, tmp_path, arguments, message):
    assert message in versus(*arguments, status=2).stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.cluster
def test_two_builds_of_an_mpi_program_on_two_nodes(testbed, tmp_path, request):
    folder = f"/scratch/builds-{os.getpid()}"
    testbed.shell(f"mkdir {folder}")
    request.addfinalizer(lambda: testbed.shell(f"rm -r {folder}"))
    (tmp_path / "app.c").write_text(MPI_PROGRAM)
    for name, piece in (("old", 64), ("new", 1024)):
        build = ["mpicc", f"-DPIECE={piece}", "app.c", "-o", name]
        subprocess.run(build, cwd=tmp_path, check=True)
        copy = f"cat >{folder}/app-{name} && chmod +x {folder}/app-{name}"
        with (tmp_path / name).open("rb") as program:
            iorig("testbed", "exec", "--name", testbed.name, "--", "sh", "-c", copy, stdin=program)
    typed = ["versus", "--site=testbed", "--set=nodes=2", f"--set=directory={folder}"]
    typed += ["--out", tmp_path / "run", "--rounds=8", "--name=old", "--name=new"]
    typed += [f'$launcher ./app-{name} "$IORIG_DATA/file"' for name in ("old", "new")]

    said = iorig(*typed, r"--metric=wrote (\d+)", status=2).stderr
    assert "matches nothing" in said
    assert "2 ranks made" in said

    (verdict,) = iorig_json(*typed, r"--metric=^2 ranks made (\d+) calls")["verdicts"]
    assert (verdict["verdict"], verdict["ratio"]) == ("faster", pytest.approx(1 / 16))
    assert {(row["nodes"], row["tasks"]) for row in exported(tmp_path / "run")} == {("2", "2")}
