"""A command sees the same environment under iorig and under JUBE alone."""

import os
import shutil
import subprocess
from xml.sax.saxutils import escape

import pytest
from recipe_files import OWN_STEP, SHIPPED_STEP, planned, write_site, write_study
from support import CHECKOUT, iorig

from iorig.model.errors import InputError

HOSTILE = """it's "so" `touch x` $(touch x) \\n a,b; * é\n second line"""
# The shell's own bookkeeping, and the folders and ids of one launch.
OF_THE_LAUNCH = ("_", "PWD", "OLDPWD", "SHLVL", "PATH", "IORIG_")


def exported(name, text, attributes=""):
    return f'<parameter name="{name}" export="true" {attributes}>{text}</parameter>'


def shell(name, text):
    return f'<parameter name="{name}" separator="|||">{text}</parameter>'


def seen_in(folder):
    """The environment that each file of `env -0` holds."""
    return {
        file.name: {
            name: value
            for name, _, value in (each.partition("=") for each in file.read_text().split("\0"))
            if name and not name.startswith(OF_THE_LAUNCH)
        }
        for file in folder.iterdir()
    }


def under_both(folder, parameters, site, step=SHIPPED_STEP):
    seen = folder / "seen"
    seen.mkdir()
    parameters += shell("command", f"env -0 >{seen}/command-$arm")
    recipe = write_study(folder, parameters, step)
    start = os.environ | {"JUBE_EXEC_SHELL": shutil.which("bash")}

    # The launches count as failed, since they print nothing.
    iorig(
        "run", recipe, "--site", site, "--rounds", 1, "--out", folder / "run", status=1, env=start
    )
    ours = seen_in(seen)
    for file in seen.iterdir():
        file.unlink()
    subprocess.run(
        ["jube", "run", recipe, "-e", "--include-path", site, CHECKOUT / "recipes"],
        env=start | {"IORIG_ENGINE": "true"},
        cwd=folder,
        check=True,
        capture_output=True,
    )
    theirs = seen_in(seen)
    assert ours.keys() == theirs.keys()
    differing = {name for file in ours for name, _ in ours[file].items() ^ theirs[file].items()}
    assert not differing
    assert not list(folder.rglob("x"))
    return ours


def test_exports_of_recipe_and_site_reach_prepare_and_command_as_under_jube(tmp_path):
    site = write_site(
        tmp_path,
        exported("OF_SITE", "site value")
        + exported("RANKS", "$tasks ranks for $arm")
        + shell("prologue", 'export DERIVED="$$OF_SITE!" OF_SITE=lost OF_ARM=lost'),
    )
    parameters = [
        exported("OF_ARM", "arm-$arm"),
        exported("UNMENTIONED", "constant"),
        exported("EMPTY", ""),
        exported("HOSTILE", escape(HOSTILE.replace("$", "$$")), 'separator="|||"'),
        exported("UNEXPANDED", "$$HOME/x"),
        exported("PADDED", "' a '", 'mode="python"'),
        '<parameter name="CAPITAL" export="True">1</parameter>',
        '<parameter name="KEPT_BACK" export="false">1</parameter>',
        shell("prepare", f"set -a; env -0 >{tmp_path}/seen/prepare-$arm; OF_PREPARE=1"),
    ]
    seen = under_both(tmp_path, "".join(parameters), site)

    assert seen.keys() == {"prepare-a", "prepare-b", "command-a", "command-b"}
    for name, environment in seen.items():
        arm = name[-1]
        expected = {
            "OF_SITE": "site value",
            "DERIVED": "site value!",
            "RANKS": f"1 ranks for {arm}",
            "OF_ARM": f"arm-{arm}",
            "UNMENTIONED": "constant",
            "EMPTY": "",
            "HOSTILE": HOSTILE,
            "UNEXPANDED": "$HOME/x",
            "PADDED": " a ",
            "CAPITAL": "1",
            "KEPT_BACK": None,
            "OF_PREPARE": None,
        }
        assert {name: environment.get(name) for name in expected} == expected


def test_a_step_that_exports_its_environment_changes_nothing(tmp_path):
    site = write_site(tmp_path, shell("prologue", ""))
    step = OWN_STEP.replace('name="launch"', 'name="launch" export="true"')
    seen = under_both(tmp_path, exported("OF_ARM", "$arm"), site, step)
    assert [seen[f"command-{arm}"]["OF_ARM"] for arm in "ab"] == ["a", "b"]
    assert "arm" not in seen["command-a"]


def test_a_swept_export_is_in_the_stored_command_and_is_one_column(tmp_path):
    plan = planned(
        write_study(tmp_path, exported("OMPI_MCA_io", "ompio")), "OMPI_MCA_io=ompio,^ompio"
    )
    assert [point.configurations[0].command.splitlines()[0] for point in plan.points] == [
        "export OMPI_MCA_io=ompio",
        "export OMPI_MCA_io='^ompio'",
    ]
    assert [name for name in plan.columns if "OMPI" in name] == ["OMPI_MCA_io"]
    assert not any(each.prepare for each in plan.configurations())


def test_an_exported_file_is_the_copy_in_the_run(tmp_path):
    (tmp_path / "hints").write_text("cb_nodes 2\n")
    parameters = exported("ROMIO_HINTS", "$jube_benchmark_home/hints")
    parameters += shell("command", f'echo "$$ROMIO_HINTS" >{tmp_path}/path')
    run = tmp_path / "a run"
    iorig("run", write_study(tmp_path, parameters), "--rounds", 1, "--out", run, status=1)
    copy = run / "inputs/recipe/hints"
    assert ((tmp_path / "path").read_text(), copy.read_text()) == (f"{copy}\n", "cb_nodes 2\n")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (exported("IORIG_DATA", "/home"), "IORIG_DATA cannot be exported"),
        (exported("größe", "1"), "bash does not allow that name"),
        (exported("FLAVOUR", "$arm"), "`prologue` reads the exported parameter FLAVOUR"),
        (shell("prepare", "sync; export A=$arm"), "its `export` would not reach `command`"),
        (shell("prepare", "module load $arm"), "its `module` would not reach `command`"),
    ],
    ids=range(5),
)
def test_an_environment_that_cannot_be_given_is_refused(tmp_path, parameters, message):
    site = write_site(tmp_path, shell("prologue", "module load mpi/$${FLAVOUR}"))
    with pytest.raises(InputError, match=message):
        planned(write_study(tmp_path, parameters), site=site)


def test_prepare_may_set_variables_for_itself(tmp_path):
    prepare = "(cd /; export A=1; make-input)"
    plan = planned(write_study(tmp_path, shell("prepare", prepare)))
    assert {each.prepare for each in plan.configurations()} == {prepare}
