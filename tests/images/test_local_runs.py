"""Runs in the image on this machine."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from support import CHECKOUT, exported, iorig, write_recipe

from iorig.model.errors import InputError
from iorig.running.guards import Guard

TINY = ("--set=taskspernode=2", "--set=transferSize=4k", "--set=bytesPerTask=8k", "--rounds=1")
ARCHITECTURE_AT = 45


def run(recipe, image, out, *options, **more):
    return iorig("run", recipe, "--image", image, "--out", out, "--no-report", *options, **more)


def stack_of(out):
    return json.loads((out / "manifest.json").read_text())["stack"]


def what_a_rank_prints(script, image, tmp_path, *options, **variables):
    """The launch then fails, as it has printed no results."""
    command = f"$launcher sh -c '{script.replace('$', '$$')}'"
    recipe = write_recipe(tmp_path / "look.xml", arm="a", tasks=1, command=command)
    out = tmp_path / "run"
    run(recipe, image, out, "--rounds=1", *options, env=os.environ | variables, status=1)
    return next(out.glob("launches/*/*/stdout")).read_text()


def test_container_overhead_runs_each_arm_on_its_own_engine(image, tmp_path):
    out = tmp_path / "run"
    run("container-overhead", image, out, *TINY, "--engine=builtin")
    assert {(row["arm"], row["tasks"]) for row in exported(out)} == {
        ("native", "2"),
        ("image", "2"),
    }
    stack = stack_of(out)
    assert stack["engine"]["path"] == str(Path(shutil.which("iorig-bench")).resolve())
    assert stack["image"]["engine"]["path"] == "/opt/view/bin/iorig-bench"
    assert stack["image"]["sha256"] == hashlib.sha256(image.read_bytes()).hexdigest()
    assert stack["versions"]["apptainer"].startswith("1.")


def test_ranks_sync_afterwards_inside_the_image(image, tmp_path):
    out = tmp_path / "run"
    run("api-scaling", image, out, *TINY, "--set=api=HDF5", "--set=repetitions=1")
    assert {(row["access"], row["tasks"]) for row in exported(out)} == {
        ("write", "2"),
        ("read", "2"),
    }
    assert "Synced afterwards" in next(out.glob("launches/*/*/stdout")).read_text()


def test_ranks_get_hints_and_scratch_but_not_the_hosts_software(image, tmp_path):
    # Apptainer binds /tmp by itself, which would prove nothing.
    scratch = CHECKOUT / "build" / f'scratch {os.getpid()}, "é"'
    passed = {
        "IOR_HINT__MPI__cb_config_list": "*:2 $(id)",
        "HDF5_USE_FILE_LOCKING": "FALSE",
        "PMIX_MCA_gds": "hash,ds21",
    }
    hosts = dict.fromkeys(("PYTHONPATH", "LD_LIBRARY_PATH", "HDF5_PLUGIN_PATH"), "/of-the-host")
    hosts |= {"LD_PRELOAD": "libm.so.6", "APPTAINER_CLEANENV": "1", "APPTAINER_NO_HOME": "1"}
    script = 'env; touch "$IORIG_DATA/mark"'
    try:
        options = ("--scratch", scratch, "--keep")
        printed = what_a_rank_prints(script, image, tmp_path, *options, **passed, **hosts)
        assert len(list(scratch.glob("*/*/mark"))) == 1
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    seen = dict(line.partition("=")[::2] for line in printed.splitlines())
    assert passed.items() <= seen.items()
    assert "PMIX_RANK" in seen
    assert "LD_PRELOAD" not in seen
    assert "/of-the-host" not in printed


def test_the_hosts_libraries_and_folders_can_be_bound_in(image, tmp_path):
    (library := tmp_path / "liblustreapi.so.1").write_text("library\n")
    (tmp_path / "drivers").mkdir()
    (tmp_path / "drivers/mlx5").write_text("driver\n")
    settings = (f"--set=image_libraries={library}", f"--set=image_binds={tmp_path}/drivers:/srv")
    script = 'cat "${LD_LIBRARY_PATH##*:}/liblustreapi.so.1" /srv/mlx5'
    assert what_a_rank_prints(script, image, tmp_path, *settings) == "library\ndriver\n"


def test_the_hosts_mpi_can_replace_the_images(image, tmp_path):
    prefix = tmp_path / "mpi"
    (prefix / "lib").mkdir(parents=True)
    options = (*TINY, "--set=api=POSIX", f"--set=image_mpi={prefix}")
    refusal = run("pdi-overhead", image, tmp_path / "run", *options, status=2).stderr
    assert "same family and ABI" in refusal

    loads = subprocess.check_output(["ldd", shutil.which("iorig-bench")], text=True).split()
    library = shutil.copy(loads[loads.index("libmpi.so.40") + 2], prefix / "lib/libmpi.so.40")
    run("pdi-overhead", image, tmp_path / "run", *options)
    assert stack_of(tmp_path / "run")["image"]["mpi_library"] == str(library)


def _cut_short(content):
    return content[: len(content) // 2]


def _of_another_machine(content):
    code = b"06" if platform.machine() != "ppc64le" else b"02"
    return content[:ARCHITECTURE_AT] + code + content[ARCHITECTURE_AT + 2 :]


def _with_a_hole(content):
    return content[: 2**20].ljust(len(content), b"\0")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (None, "there is no image"),
        (lambda _: b"<html>404</html>", "is not an Apptainer image"),
        (_cut_short, "is cut short by"),
        (_of_another_machine, f"and this machine is {platform.machine()}"),
        (_with_a_hole, "Copy or build the image again"),
    ],
)
def test_a_bad_image_is_named_before_anything_is_written(image, tmp_path, damage, message):
    bad = tmp_path / "bad.sif"
    if damage:
        bad.write_bytes(damage(image.read_bytes()))
    assert message in run("pdi-overhead", bad, tmp_path / "run", *TINY, status=2).stderr
    bad.unlink(missing_ok=True)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--engine=ior", "iorig image build current"),
        ("--set=image_binds=/no/such/folder", "the site's image_binds"),
        ("--set=image_mpi=/usr", "would hide the image's own system"),
        ("--set=image_libraries=liblustreapi.so", "Give whole paths"),
    ],
)
def test_what_the_image_cannot_do_is_refused(image, tmp_path, option, message):
    assert message in run("pdi-overhead", image, tmp_path / "run", *TINY, option, status=2).stderr


def test_an_image_that_is_replaced_during_a_run_is_noticed(tmp_path):
    (path := tmp_path / "a.sif").write_bytes(b"first")
    guard = Guard("image", path, hashlib.sha256(b"first").hexdigest())
    guard.check()
    (tmp_path / "b.sif").write_bytes(b"other")
    (tmp_path / "b.sif").replace(path)
    with pytest.raises(InputError, match="has changed since this run began"):
        guard.check()


def test_metadata_is_measured_by_the_images_own_program(image, tmp_path):
    out = tmp_path / "run"
    small = ("--set=filesPerTask=20", "--set=fsync=0", "--rounds=1")
    run(CHECKOUT / "docs/examples/directories.xml", image, out, *small)
    assert {row["access"] for row in exported(out)} == {"create", "stat", "remove"}
    [program] = stack_of(out)["executables"]
    assert (program["path"], program["in_image"]) == ("/opt/view/bin/iorig-mdbench", True)
