"""The IOR that a site already has, as imitated_ior.py stands in for it."""

import csv
import json
import os
import subprocess
from collections import Counter

import pytest
from imitations import install
from support import CHECKOUT, exported, iorig, iorig_json

from iorig.programs.ior.engines import find_engine

SMALL = ["--set=taskspernode=2", "--set=transferSize=64k", "--set=bytesPerTask=256k", "--rounds=1"]
HARMLESS_FLAGS = {"", "cached", "unsynced", "short", "noisy", "oversubscribed"}


@pytest.fixture
def install_ior(tmp_path, monkeypatch):
    return lambda release: install("ior", release, tmp_path, monkeypatch)


def run(folder, recipe, *more, **options):
    places = ["--out", folder / "run", "--scratch", folder / "scratch"]
    return iorig("run", recipe, *places, *SMALL, "--no-report", *more, **options)


@pytest.mark.parametrize("release", [3, 4])
@pytest.mark.parametrize("built_with", ["", "HDF5", "HDF5 NCMPI"])
def test_the_release_and_its_apis_are_recognised(install_ior, release, built_with):
    install_ior(release)
    engine = find_engine("ior", os.environ | {"IMITATED_APIS": built_with})
    assert engine.release == release
    assert set(engine.apis) == {"POSIX", "DUMMY", "MPIIO", "MMAP", *built_with.split()}


def test_ior_4_is_recognised_where_mpi_cannot_start(install_ior):
    install_ior(4)
    engine = find_engine("ior", os.environ | {"IMITATED_NO_MPI": "1"})
    assert (engine.release, engine.apis) == (4, ["POSIX", "MPIIO", "HDF5", "NCMPI"])


@pytest.mark.parametrize("release", [3, 4])
def test_a_study_of_stock_backends_runs_on_either_release(install_ior, tmp_path, release):
    install_ior(release)
    run(tmp_path, "mpiio-vs-hdf5", "--set=collective=1", "--set=api=MPIIO,HDF5")
    rows = exported(tmp_path / "run")
    assert Counter(row["engine"] for row in rows) == {"ior": 2 * 5}
    # A sieving hint would be flagged, had the view not been read back from the command line.
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS - {
        "unsynced"
    }
    printed = "".join(file.read_text() for file in tmp_path.glob("run/launches/*/*/stdout"))
    assert printed.count({3: " -V ", 4: " --mpiio.useFileView "}[release]) == 2 * 2


def test_ior_4_gets_the_hint_flags_as_options_of_the_arms_module(install_ior, tmp_path):
    install_ior(4)
    (tmp_path / "hints").write_text("IOR_HINT__MPI__cb_buffer_size=1048576\n")
    arms = ["--set=api=POSIX,HDF5", "--set=strategy=shared", "--set=coldRead=none", "--set=fsync=0"]
    run(tmp_path, "api-scaling", *arms, f"--set=options=-H -U {tmp_path}/hints")
    posix, hdf5 = (file.read_text() for file in sorted(tmp_path.glob("run/launches/*/*/stdout")))
    assert "hints" not in posix.replace(str(tmp_path), "").lower()
    assert f"--hdf5.showHints --hdf5.hintsFileName={tmp_path}/hints" in hdf5
    assert "cb_buffer_size = 1048576" in hdf5


@pytest.mark.parametrize("release", [3, 4])
def test_a_flag_that_ior_does_not_know_fails_the_launch(install_ior, tmp_path, release):
    install_ior(release)
    sizes = ["--set=api=POSIX", "--set=repetitions=1"]
    done = run(tmp_path, "pdi-overhead", *sizes, "--set=options=--posix.odriect", status=1)
    assert "IOR does not know the flag --posix.odriect" in done.stderr
    assert iorig_json("status", tmp_path / "run")["failed"] == 1


def test_the_arms_that_it_lacks_are_named_and_the_rest_run_if_asked(install_ior, tmp_path):
    program = install_ior(4)
    arms = ["--set=api=POSIX,MPIIO", "--set=strategy=master,shared"]
    refusal = run(tmp_path, "api-scaling", *arms, "--engine=ior", status=2).stderr
    assert f"POSIX master, MPIIO master: {program} lacks MASTER" in refusal
    assert "add --skip-unavailable" in refusal
    assert not (tmp_path / "run").exists()

    assert "left out" in run(tmp_path, "api-scaling", *arms, "--skip-unavailable").stderr
    run(tmp_path, "api-scaling", *arms, "--skip-unavailable", "--rounds=2")
    assert Counter((row["arm"], row["engine"]) for row in exported(tmp_path / "run")) == {
        ("POSIX shared", "ior"): 4,
        ("MPIIO shared", "ior"): 4,
    }
    manifest = json.loads((tmp_path / "run/manifest.json").read_text())
    assert manifest["left_out"].keys() == {"POSIX master", "MPIIO master"}


@pytest.mark.parametrize(("starts", "reason"), [(True, "lacks PDI"), (False, "does not start")])
def test_auto_says_why_it_passed_over_an_ior(install_ior, tmp_path, starts, reason):
    program = install_ior(3)
    if not starts:
        program.write_text("#!/bin/sh\necho 'error while loading shared libraries' >&2; exit 127\n")
    said = run(tmp_path, "pdi-overhead", "--set=repetitions=1").stderr
    assert "The built-in engine runs, as ior" in said
    assert reason in said
    assert {row["engine"] for row in exported(tmp_path / "run")} == {"builtin"}


def test_the_selftest_passes_on_ior_4(install_ior, monkeypatch):
    install_ior(4)
    monkeypatch.setenv("IMITATED_APIS", "HDF5")
    result = iorig_json("doctor", "--selftest")
    assert result["engine"]["release"] == 4
    assert result["faults"] == dict.fromkeys(["POSIX", "MPIIO", "MMAP", "HDF5"])


@pytest.mark.parametrize(
    ("recipe", "settings", "rows"),
    [
        ("storage-efficiency", ["--set=options=-e"], 2),
        ("balanced-placement", ["--set=interface=POSIX", "--set=readBack=1"], 4),
    ],
)
def test_the_other_studies_run_and_sync_on_ior_4(install_ior, tmp_path, recipe, settings, rows):
    install_ior(4)
    run(tmp_path, recipe, "--set=repetitions=1", "--skip-unavailable", *settings)
    table = exported(tmp_path / "run")
    assert [row["engine"] for row in table] == ["ior"] * rows
    flags = {flag for row in table for flag in row["flags"].split(";")}
    assert flags <= HARMLESS_FLAGS - {"unsynced"}


def bare_jube(folder, options):
    (folder / "study.xml").write_text(
        '<jube><benchmark name="study" outpath="out">'
        '<parameterset name="study" init_with="common/ior.xml:ior">'
        '<parameter name="api">MPIIO</parameter><parameter name="bytesPerTask">1m</parameter>'
        f'<parameter name="options" separator="|||">{options}</parameter></parameterset>'
        '<include from="common/ior.xml" path="step"/>'
        '<include from="common/bandwidths.xml" path="*"/></benchmark></jube>'
    )
    paths = [CHECKOUT / each for each in ("sites/local", "recipes", "recipes/common")]
    command = ["jube", "run", "study.xml", "-e", "--include-path", *paths]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_bare_jube_knows_ior_4_where_mpi_cannot_start(install_ior, tmp_path, monkeypatch):
    install_ior(4)
    monkeypatch.setenv("IMITATED_NO_MPI", "1")
    done = bare_jube(tmp_path, "-V")
    assert done.returncode == 0, done.stderr
    table = subprocess.check_output(["jube", "result", "out", "-a"], cwd=tmp_path, text=True)
    (row,) = csv.DictReader(table.strip().splitlines())
    assert float(row["write_max[MiB/s]"]) > 0


def test_bare_jube_fails_a_launch_with_an_unknown_flag(install_ior, tmp_path):
    install_ior(4)
    done = bare_jube(tmp_path, "--posix.odriect")
    assert done.returncode
    assert "Error invalid argument: --posix.odriect" in done.stdout + done.stderr
