"""The three studies on real ranks and real files."""

import csv
import json
import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from studies.simulated_studies import hints_study
from support import CHECKOUT, exported, iorig_json

SMALL = {"taskspernode": 2, "transferSize": "64k", "bytesPerTask": "256k", "repetitions": 1}
STRATEGIES = ("master", "shared", "per-task")
ARMS = {
    "mpiio-vs-hdf5": {
        *("MPIIO", "MPIIO collective", "HDF5", "NCMPI", "NCMPI collective"),
        *(
            calls + hint
            for calls in ("MPIIO view", "MPIIO collective view", "HDF5 collective")
            for hint in ("", " ds=disable")
        ),
    },
    "api-scaling": {
        f"{api} {strategy}"
        for api in ("POSIX", "MPIIO", "HDF5", "NCMPI")
        for strategy in STRATEGIES
    }
    - {"NCMPI per-task"},
    "storage-efficiency": {"POSIX"},
}
HARMLESS_FLAGS = {"", "short", "noisy", "oversubscribed"}


def run_small(recipe, folder, *more, **settings):
    assignments = [f"--set={name}={value}" for name, value in (SMALL | settings).items()]
    places = ["--out", folder / "run", "--scratch", folder / "scratch"]
    return iorig_json("run", recipe, *places, "--rounds=1", *assignments, *more)


def sound_rows(folder, recipe):
    rows = exported(folder / "run")
    assert Counter(row["arm"] for row in rows) == dict.fromkeys(ARMS[recipe], 2)
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS
    assert {row["tasks"] for row in rows} == {"2"}
    return rows


def traced_launcher(folder):
    """Each rank notes its file calls in a file named after the launch's data folder."""
    trace = f'-o {folder}/"$$(basename "$$IORIG_DATA")" -P "$$IORIG_DATA/data"'
    return f"mpirun -np $tasks strace -ff {trace}"


def calls_by_arm(folder, pattern):
    """For each rank that made any, how many calls match."""
    (point,) = json.loads((folder / "run/plan.json").read_text())["points"]
    return {
        each["arm"]: sorted(
            found
            for file in folder.glob(f"*-arm-{index}.*")
            if (found := len(re.findall(pattern, file.read_text(), re.MULTILINE)))
        )
        for index, each in enumerate(point["configurations"])
    }


def test_mpiio_vs_hdf5_runs_on_romio_and_its_hint_changes_the_file_calls(tmp_path):
    report = run_small("mpiio-vs-hdf5", tmp_path, launcher=traced_launcher(tmp_path))

    assert {row["mpi_io"] for row in sound_rows(tmp_path, "mpiio-vs-hdf5")} == {"romio"}
    assert report["answer"]["sentence"].startswith("With 2 tasks, against MPI-IO, HDF5 ")
    # Sieving locks each write. The arms that are not tried with the hint have no lock to lose.
    locks = {arm: own for arm, own in calls_by_arm(tmp_path, "F_WRLCK").items() if own}
    sieving = ("MPIIO view", "MPIIO collective view", "HDF5 collective")
    assert locks == {arm: [4, 4] for arm in sieving}


def test_a_buffering_hint_leaves_the_writing_to_one_rank(tmp_path):
    arms = {"api": "NCMPI", "collective": 1, "romio_cb": "automatic,enable"}
    run_small("mpiio-vs-hdf5", tmp_path, "--no-report", launcher=traced_launcher(tmp_path), **arms)
    writes = calls_by_arm(tmp_path, r"^pwrite.* = \d{5,}$")
    assert {arm: len(ranks) for arm, ranks in writes.items()} == {
        "NCMPI collective": 2,
        "NCMPI collective cb=enable": 1,
    }


def test_under_ompio_its_own_settings_are_the_arms(tmp_path):
    arms = {"api": "MPIIO", "collective": 1, "useFileView": 1, "ioComponent": "ompio"}
    run_small("mpiio-vs-hdf5", tmp_path, "--no-report", launcher=traced_launcher(tmp_path), **arms)

    writers = {arm: len(ranks) for arm, ranks in calls_by_arm(tmp_path, r"^pwrite").items()}
    assert writers["MPIIO collective view fcoll=individual"] == 2
    assert writers["MPIIO collective view fcoll=vulcan"] == 1
    rows = exported(tmp_path / "run")
    assert {(row["mpi_io"], row["romio_ds"]) for row in rows} == {("ompio", "automatic")}
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS


def test_every_arm_of_a_point_syncs_in_the_same_way_and_pays_for_it(tmp_path):
    slow_sync = tmp_path / "bin/sync"
    slow_sync.parent.mkdir()
    slow_sync.write_text(f'#!/bin/sh\nsleep 0.5\nbasename "$1" >>{tmp_path}/synced\n')
    slow_sync.chmod(0o755)
    arms = {"api": "POSIX,HDF5", "strategy": "shared,per-task"}
    path = f"--set=environment=PATH={slow_sync.parent}:$$PATH"
    run_small("api-scaling", tmp_path, "--no-report", path, **arms)

    synced = Counter((tmp_path / "synced").read_text().split())
    assert synced == {"data": 4, "data.00000000": 2, "data.00000001": 2}
    writes = [row for row in exported(tmp_path / "run") if row["access"] == "write"]
    assert [float(row["total_s"]) > 0.5 for row in writes] == [True] * 4
    for row in writes:
        assert float(row["bw_mib_s"]) * float(row["total_s"]) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("recipe", ["api-scaling", "mpiio-vs-hdf5"])
def test_the_published_method_times_the_cache_and_is_flagged_for_it(tmp_path, recipe):
    run_small(recipe, tmp_path, "--no-report", api="NCMPI", fsync=0, coldRead="none")
    for row in exported(tmp_path / "run"):
        assert {"write": "unsynced", "read": "cached"}[row["access"]] in row["flags"]


def test_romio_takes_the_hints_file_of_a_report(tmp_path):
    text = hints_study().answer(tmp_path / "run").files["romio-hints.txt"]
    (tmp_path / "hints").write_text(text)
    variables = {"OMPI_MCA_io": "^ompio", "ROMIO_HINTS": "hints", "ROMIO_PRINT_HINTS": "1"}
    printed = subprocess.check_output(
        ["iorig-bench", "-a", "HDF5", "-w"], cwd=tmp_path, env=os.environ | variables, text=True
    )
    assert re.findall(r"romio_ds_\w+ +value = (\w+)", printed) == ["disable"] * 2


def test_api_scaling_lays_the_files_out_by_strategy(tmp_path):
    report = run_small("api-scaling", tmp_path, "--keep", launcher=traced_launcher(tmp_path))

    rows = sound_rows(tmp_path, "api-scaling")
    assert {row["strategy"] for row in rows if row["api"] == "MASTER"} == {"master"}
    assert report["answer"]["write"]["best"]["arm"] in ARMS["api-scaling"]
    writes = calls_by_arm(tmp_path, r"^p?write.* = 65536$")
    by_strategy = {"master": [8], "shared": [4, 4], "per-task": []}
    assert writes == {arm: by_strategy[arm.split()[1]] for arm in ARMS["api-scaling"]}
    assert len(list((tmp_path / "scratch").rglob("data.0000000[01]"))) == 2 * 3


def test_a_cold_read_can_check_what_another_process_wrote(tmp_path):
    run_small("api-scaling", tmp_path, api="POSIX", strategy="shared", options="-R")
    rows = exported(tmp_path / "run")
    assert [row["access"] for row in rows] == ["write", "read"]
    assert {flag for row in rows for flag in row["flags"].split(";")} <= HARMLESS_FLAGS


def test_storage_efficiency_asks_for_a_peak_and_takes_it_afterwards(tmp_path):
    answer = run_small("storage-efficiency", tmp_path)["answer"]
    assert "--set peak_mib_s=" in answer["sentence"]
    assert [each["percent_of_peak"] for each in answer["full_load"]] == [None, None]
    rows = sound_rows(tmp_path, "storage-efficiency")
    assert "unsynced" not in rows[0]["flags"]

    answer = run_small("storage-efficiency", tmp_path, peak_mib_s=50000)["answer"]
    assert exported(tmp_path / "run") == rows
    shares = [each["percent_of_peak"]["value"] for each in answer["full_load"]]
    assert shares == pytest.approx([float(row["bw_mib_s"]) / 500 for row in rows])


@pytest.mark.parametrize("recipe", ARMS)
def test_bare_jube_gives_a_row_for_each_arm(tmp_path, recipe):
    shutil.copytree(CHECKOUT / "recipes", tmp_path / "recipes")
    file = tmp_path / f"recipes/{recipe}.xml"
    text = re.sub(r">(4m|8m|256m)<", ">1m<", file.read_text())
    file.write_text(text.replace(">64k,4m<", ">1m<").replace(">1,2<", ">2<"))
    site = ["--include-path", CHECKOUT / "sites/local"]
    subprocess.run(["jube", "run", file, "-e", "-o", "out", *site], cwd=tmp_path, check=True)
    table = subprocess.check_output(["jube", "result", "out", "-a"], cwd=tmp_path, text=True)

    rows = list(csv.DictReader(table.strip().splitlines()))
    assert sorted(row["arm"] for row in rows) == sorted(ARMS[recipe])
    assert all(float(row[f"{each}_max[MiB/s]"]) for row in rows for each in ("write", "read"))
