"""A run that is resumed or repeated from another shell, and how a run ends."""

import ctypes.util
import json
import os
import shutil
import subprocess

import pytest
from support import CHECKOUT, iorig, wait_until, write_recipe

TUNING = {
    "IOR_HINT__MPI__romio_cb_write": "enable",
    "IOR_HINT__MPI__a-b": "it's $one; two",
    "OMPI_MCA_io": "romio321",
    "IORIG_AGGREGATION_SOLE_WRITER": "1",
    "IORIG_PLACEMENT_UNDER": "/lustre/out",
    "APPTAINERENV_OMPI_MCA_io": "romio321",
    "LD_PRELOAD": ctypes.util.find_library("m"),
}


@pytest.fixture
def recipe(tmp_path, engine_output):
    """Each launch leaves its environment in its folder."""
    return write_recipe(tmp_path / "r.xml", command=f"env -0 >seen; cat {engine_output}")


def start(recipe, *options, **variables):
    out = recipe.with_name("first")
    arguments = ("--rounds=1", "--no-report", "--out", out, *options)
    iorig("run", recipe, *arguments, env=os.environ | variables)
    return out


def seen(run, round_=1):
    text = (run / f"launches/point-0/round-{round_}.1-arm-0/seen").read_text()
    return dict(entry.partition("=")[::2] for entry in text.split("\0"))


def manifest(run):
    return json.loads((run / "manifest.json").read_text())


def test_a_repeated_run_has_the_same_io_variables_and_shows_them(recipe, tmp_path):
    first = start(recipe, UCX_NET_DEVICES="mlx5_0:1", **TUNING)
    said = iorig("run", first, "--out", tmp_path / "new", "--no-report").stderr
    assert TUNING.items() <= seen(tmp_path / "new").items()
    assert TUNING.items() <= manifest(tmp_path / "new")["stack"]["environment"].items()
    assert all(f"As in first: {name}={value}\n" in said for name, value in TUNING.items())
    assert "UCX_NET_DEVICES" not in seen(tmp_path / "new")


def test_a_shell_may_change_them_for_a_new_run_and_is_told(recipe, tmp_path):
    first = start(recipe, **TUNING)
    changed = os.environ | {"OMPI_MCA_io": "ompio", "LD_PRELOAD": ""}
    said = iorig("run", first, "--out", tmp_path / "new", "--no-report", env=changed).stderr
    assert seen(tmp_path / "new")["OMPI_MCA_io"] == "ompio"
    assert "LD_PRELOAD" not in seen(tmp_path / "new")
    assert "From this shell: OMPI_MCA_io=ompio (first had romio321)" in said


def test_a_file_of_hints_that_is_gone_stops_the_repetition(recipe, tmp_path):
    (hints := tmp_path / "hints").touch()
    first = start(recipe, ROMIO_HINTS=str(hints))
    hints.unlink()
    assert f"there is no {hints}" in iorig("run", first, "--out", tmp_path / "new", status=2).stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("command", ["resume {0}", "run {0} --out {0}/."])
def test_a_run_goes_on_with_its_own_site_and_environment(recipe, tmp_path, command):
    site = shutil.copytree(CHECKOUT / "sites/local", tmp_path / "mine")
    options = ("--site", site, "--set=prologue=export FROM=mine", "--set=scratch=$$WORK/data")
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    shell = {"PATH": path, "WORK": str(tmp_path), "UCX_TLS": "self", "TOKEN": "secret"}
    first = start(recipe, *options, **shell, **TUNING)
    shutil.rmtree(site)

    other = os.environ | {"IORIG_SITE": "slurm", "OMPI_MCA_io": "ompio", "OMPI_MCA_fcoll": "vulcan"}
    said = iorig(*command.format(first).split(), "--rounds=2", "--no-report", env=other).stderr
    second = seen(first, 2)
    assert (TUNING | {"FROM": "mine", "UCX_TLS": "self"}).items() <= second.items()
    assert "OMPI_MCA_fcoll" not in second
    assert "no OMPI_MCA_fcoll" in said
    assert second["PATH"].startswith(f"{tmp_path}{os.pathsep}")
    assert second["IORIG_DATA"].startswith(f"{tmp_path}/data/")
    assert manifest(first)["site"]["name"] == "mine"
    assert "secret" not in (first / "inputs/shell.json").read_text()


def test_a_run_from_before_a_variable_was_recorded_goes_on_with_it(recipe):
    first = start(recipe)
    (first / "inputs/shell.json").unlink()
    shell = os.environ | {"IORIG_AGGREGATION_SOLE_WRITER": "1"}
    iorig("resume", first, "--rounds=2", "--no-report", env=shell)
    assert seen(first, 2)["IORIG_AGGREGATION_SOLE_WRITER"] == "1"


@pytest.mark.parametrize("command", ["resume", "cancel"])
def test_a_folder_that_is_no_run_is_named(tmp_path, command):
    assert "is not a run directory" in iorig(command, tmp_path, status=2).stderr


def test_a_finished_run_says_that_nothing_new_was_measured(study):
    assert "Nothing new" not in study.run("--rounds=1").stderr
    assert "Nothing new was measured" in study.run().stderr


def test_a_run_with_no_valid_measurement_exits_with_1(tmp_path):
    output = tmp_path / "output"
    command = ["iorig-bench", "-o", tmp_path / "data"]
    output.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    # The recipe asks for four tasks, and one ran.
    recipe = write_recipe(tmp_path / "r.xml", command=f"cat {output}", tasks=4)
    arguments = ("run", recipe, "--rounds=1", "--out", tmp_path / "run")
    done = iorig(*arguments, "--no-report", status=1)
    assert "2 done" in done.stdout
    assert "no valid measurement" in done.stderr
    iorig(*arguments, status=1)
    iorig("status", tmp_path / "run", "--wait", status=1)


def test_status_waits_for_a_local_run_and_cancel_ends_it(study, tmp_path):
    with study.start("--rounds=1", hook="sleep 600") as running:
        wait_until(study.launched)
        with subprocess.Popen(["iorig", "status", study.out, "--wait"]) as waiting:
            study.status()
            assert waiting.poll() is None
            assert f"process {running.pid}" in iorig("cancel", study.out).stdout
        assert (running.wait(), waiting.returncode) == (130, 1)
    assert "No job" in iorig("cancel", study.out).stdout
