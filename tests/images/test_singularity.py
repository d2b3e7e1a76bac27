"""Sites that have SingularityCE, and no Apptainer."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import CHECKOUT, exported, iorig, write_recipe

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.model.plan import Configuration
from iorig.system.apptainer.commands import for_runtime
from iorig.system.apptainer.runtime import find_runtime
from iorig.system.apptainer.variables import image_environment

# As root in a container, it asks for capabilities that are not there.
ORDINARY_USER = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] * (not os.geteuid())


def with_only(folder):
    others = [each for each in os.get_exec_path() if not Path(each, "apptainer").exists()]
    return os.environ | {"PATH": os.pathsep.join([str(folder), *others])}


def with_programs(folder, **versions):
    """Each is a script that only prints a version."""
    for name, version in versions.items():
        (folder / name).write_text(f"#!/bin/sh\necho '{version}'\n")
        (folder / name).chmod(0o755)
    return with_only(folder)


def test_real_singularity_runs_the_ranks_with_all_that_the_site_sets(image, tmp_path):
    prefix = tmp_path / "singularityce"
    script = CHECKOUT / "scripts/conda-create.sh"
    subprocess.run(["sh", script, prefix, "singularityce=3.9.5"], check=True)
    (library := tmp_path / "liblustreapi.so.1").write_text("library ")
    (tmp_path / "drivers").mkdir()
    (tmp_path / "drivers/mlx5").write_text("driver ")
    (rank := tmp_path / "rank.sh").write_text(
        'echo "$(cat "${LD_LIBRARY_PATH##*:}/liblustreapi.so.1" /srv/mlx5)$A $B [$PYTHONPATH]" >&2'
        '\nexec "$IORIG_ENGINE" -w -k -t 4k -b 4k -o "$IORIG_DATA/data"'
    )
    recipe = write_recipe(tmp_path / "a.xml", arm="a", tasks=2, command=f"$launcher sh {rank}")
    variables = {"APPTAINERENV_A": "a", "SINGULARITYENV_B": "b", "SINGULARITY_CLEANENV": "1"}
    variables["PYTHONPATH"] = "/of-the-host"
    # Singularity binds /tmp by itself, which would prove nothing.
    scratch, out = CHECKOUT / "build" / f'scratch {os.getpid()}, "é"', tmp_path / "run"
    binds = [f"--set=image_libraries={library}", f"--set=image_binds={tmp_path}/drivers:/srv"]
    options = ["--image", image, "--scratch", scratch, "--keep", "--rounds=1", "--no-report"]
    environment = with_only(prefix / "bin") | variables
    try:
        iorig("run", recipe, *options, *binds, "--out", out, under=ORDINARY_USER, env=environment)
        assert [each.stat().st_size for each in scratch.glob("*/*/data")] == [8192]
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    (launch,) = out.glob("launches/*/*")
    assert ' singularity exec "$IORIG_IMAGE" ' in (launch / "command").read_text()
    assert (launch / "stderr").read_text().count("library driver a b []\n") == 2
    assert [row["tasks"] for row in exported(out)] == ["2"]
    stack = json.loads((out / "manifest.json").read_text())["stack"]
    assert stack["versions"]["apptainer"] == "singularity-ce 3.9.5"


def test_a_recipes_own_words_are_given_to_singularity(tmp_path):
    def configuration(name):
        launcher = f'srun {name} --quiet exec --nv "$IORIG_IMAGE"'
        rest = "ior -o /opt/apptainer/a apptainer NOT_APPTAINER_X=1"
        command = f"{name.upper()}ENV_X=1 {name.upper()}_BIND=/a {launcher} {rest}"
        return Configuration(arm="a", launcher=launcher, prepare=launcher, command=command)

    stored = configuration("apptainer")
    only = with_programs(tmp_path, singularity="")
    assert for_runtime(stored, only) == configuration("singularity")
    assert for_runtime(stored, with_programs(tmp_path, apptainer="")) == stored


@pytest.mark.parametrize(
    ("name", "other"), [("apptainer", "SINGULARITY"), ("singularity", "APPTAINER")]
)
def test_a_sites_variables_count_under_either_name(tmp_path, name, other):
    own = name.upper()
    given = {f"{other}_BIND": "/site", f"{own}ENV_A": "own", f"{other}ENV_A": "other"}
    given[f"{other}_CLEANENV"] = "1"
    site = Site(name="x", scheduler="local", parameters={"image_binds": "/ours"})
    found = image_environment(with_programs(tmp_path, **{name: ""}) | given, site, "a.sif")
    assert (found[f"{own}_BIND"], found[f"{own}ENV_A"]) == ("/ours,/site", "own")
    assert not [each for each in found if each.startswith(other) or "CLEANENV" in each]


@pytest.mark.parametrize(
    ("printed", "recorded"),
    [
        ("singularity-ce version 4.1.5-noble", "singularity-ce 4.1.5-noble"),
        ("singularity-ce version 3.11.4", "singularity-ce 3.11.4"),
        ("apptainer version 1.3.6-1.el9", "1.3.6-1.el9"),
    ],
)
def test_the_version_says_which_program_it_is(tmp_path, printed, recorded):
    environment = with_programs(tmp_path, singularity=printed)
    assert find_runtime(environment).version(environment) == recorded


@pytest.mark.parametrize(
    ("printed", "cause"),
    [("singularity version 3.8.6", "SingularityCE 3.9 or later"), ("", "names no version")],
)
def test_a_singularity_that_would_not_bind_the_scratch_space_is_refused(tmp_path, printed, cause):
    environment = with_programs(tmp_path, singularity=printed)
    with pytest.raises(InputError, match=cause):
        find_runtime(environment).version(environment)


def test_a_failure_to_unpack_is_not_blamed_on_the_image_alone(tmp_path):
    environment = with_programs(tmp_path, singularity="")
    said = "FATAL: while extracting a.sif: root filesystem extraction failed: unsquashfs"
    (tmp_path / "singularity").write_text(f"#!/bin/sh\necho '{said}' >&2; exit 255\n")
    with pytest.raises(InputError, match=r"room in \$TMPDIR or \$SINGULARITY_TMPDIR"):
        find_runtime(environment).execute("a.sif", ["true"], environment)


def test_building_asks_for_apptainer(tmp_path):
    environment = with_programs(tmp_path, singularity="singularity-ce version 4.1.5")
    done = iorig(
        "image", "build", "builtin", "--out", tmp_path / "a.sif", env=environment, status=2
    )
    assert "building an image takes Apptainer" in done.stderr
