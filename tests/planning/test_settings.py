"""`--set env.NAME` and `--set hint.NAME` reach every rank, in any recipe."""

import csv
import io
import os
import subprocess
import tarfile

import pytest
from recipe_files import planned, write_study
from support import CHECKOUT, iorig

from iorig.model.errors import InputError
from iorig.planning.settings import command_with, variables_of
from iorig.system.apptainer.commands import EXEC

HOSTILE = """it's "so" `touch x` $(touch x) *:4; é"""


def shell(name, text):
    return f'<parameter name="{name}" separator="|||">{text}</parameter>'


@pytest.mark.parametrize("options", ["", "--mca btl self -x HOME"])
def test_mpirun_takes_them_to_a_node_that_inherits_nothing(tmp_path, options):
    ssh = tmp_path / "remote-shell"
    ssh.write_text('#!/bin/sh\nshift\nexec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"\n')
    ssh.chmod(0o755)
    (tmp_path / "of-site").write_text("cb_nodes 9\n")
    show = """sh -c 'echo "$WORD|$OMPI_MCA_io|$LEFT_OUT"; cat "$ROMIO_HINTS"'"""
    settings = {"env.WORD": HOSTILE, "hint.cb_config_list": "*:4"}
    command = command_with(f"mpirun -np 1 {options} --host 127.0.0.2 {show}", settings)
    environment = os.environ | {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_plm_rsh_agent": str(ssh),
        "PRTE_MCA_plm_ssh_agent": str(ssh),
        "IORIG_RECIPE_HOME": str(CHECKOUT / "recipes"),
        "IORIG_DATA": str(tmp_path / "data"),
        "ROMIO_HINTS": str(tmp_path / "of-site"),
        "LEFT_OUT": "inherited",
    }
    done = subprocess.run(
        ["bash", "-c", command], env=environment, cwd=tmp_path, capture_output=True, check=False
    )
    expected = f"{HOSTILE}|^ompio|\ncb_config_list *:4\ncb_nodes 9\n"
    assert done.stdout.decode() == expected, done.stderr


def test_they_outrank_the_variables_of_an_image():
    assert f"srun {EXEC} env A='b c' app" in command_with(f"srun {EXEC} app", {"env.A": "b c"})


def test_only_a_hint_that_ompio_lacks_selects_romio_and_does_so_for_its_absence_too():
    assert variables_of({"hint.romio_ds_write": ""}) == {"OMPI_MCA_io": "^ompio"}
    assert variables_of({"hint.cb_nodes": "2"}) == {
        "OMPI_MCA_io_ompio_num_aggregators": "2",
        "MPICH_MPIIO_HINTS": "*:cb_nodes=2",
    }


def test_hints_are_in_force_checked_exported_and_kept_for_a_repeat(tmp_path):
    recipe = write_study(tmp_path)
    given = ["api=MPIIO", "arm=a", "bytesPerTask=1m", "repetitions=1", r"env.LIST=a\,b"]
    given += ["hint.ind_wr_buffer_size=1m", "hint.romio_ds_write=,disable,misspelt"]
    run = tmp_path / "run"
    iorig("run", recipe, "--rounds", 1, "--out", run, *(f"--set={each}" for each in given))
    rows = csv.DictReader(io.StringIO(iorig("export", run).stdout))
    writes = {row["hint.romio_ds_write"]: row for row in rows if row["access"] == "write"}
    assert {value: "refused-hint" in row["flags"] for value, row in writes.items()} == {
        "": False,
        "disable": False,
        "misspelt": True,
    }
    assert (writes[""]["env.LIST"], writes[""]["hint.ind_wr_buffer_size"]) == ("a,b", "1048576")
    assert planned(run) == planned(recipe, *given)


def test_a_stored_recipe_takes_them(tmp_path):
    with tarfile.open(CHECKOUT / "tests/running/formats/1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    plan = planned(tmp_path / "format-1", "env.A=1,2")
    first_lines = {each.command.splitlines()[0] for each in plan.configurations()}
    assert first_lines == {"export A=1", "export A=2"}


def test_they_replace_what_the_recipe_gives_every_arm(tmp_path):
    recipe = write_study(tmp_path, shell("environment", "A='x y' B=1"))
    for each in planned(recipe, "env.A=2").configurations():
        assert (each.command.count(" A="), " B=1 " in f" {each.command}") == (1, True)


@pytest.mark.parametrize(
    ("parameters", "assignment", "message"),
    [
        ("", "env.A-B=1", "letters, digits"),
        ("", "env.IORIG_DATA=/", "iorig sets it"),
        ("", "hint.cb_buffer_size=big", "is not a size"),
        (shell("environment", "A=$arm"), "env.A=1", "would undo a difference"),
        (shell("command", "A=0 app"), "env.A=1", "`command` sets it too"),
    ],
    ids=range(5),
)
def test_a_setting_that_cannot_hold_is_refused(tmp_path, parameters, assignment, message):
    with pytest.raises(InputError, match=message):
        planned(write_study(tmp_path, parameters), assignment)
