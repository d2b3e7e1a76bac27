import json
import os
import shutil
from pathlib import Path

import pytest
from support import iorig


def test_the_image_says_what_it_is(image, apptainer):
    attributes = json.loads(apptainer("inspect", "--all", image))["data"]["attributes"]
    assert attributes["labels"]["iorig.srun-mpi"] == "pmix"
    assert "It is not IOR" in attributes["helpfile"]
    assert "containers/test.sh" in attributes["test"]


def test_it_holds_no_compiler_cache_or_trust_of_the_build_host(image, apptainer):
    leftovers = """
        find /usr /opt /var/cache /var/lib/apt -name cc1 -o -name f951 -o -name cmake -type f \
            -o -name '*.deb' -o -name '*_Packages*' -o -path '/usr/local/share/ca-certificates/*'
        true
    """
    assert apptainer("exec", image, "sh", "-c", leftovers) == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eocoe", "--out", "new.sif"], "eocoe2"),
        (["builtin", "--out", "old.sif"], "--force"),
        (["builtin", "--out", "."], "is a folder"),
        (["builtin", "--out", "no/new.sif"], "not a folder that you can write to"),
        (["builtin", "--out", "new.sif", "--base", "debian:12"], "docker://NAME"),
        (["builtin", "--out", "new.sif", "--site", "."], "this image is Debian's"),
        (["builtin", "--out", "new.sif", "--push"], "this image is Debian's"),
        (["current", "--out", "new.sif", "--push"], "Set IORIG_MIRROR"),
        (["current", "--out", "new.sif", "--site", "."], "has no packages.yaml"),
        (["current", "--out", "new.sif", "--base", "docker://$(id)"], "holds '$'"),
    ],
)
def test_a_bad_request_is_refused_and_loses_nothing(tmp_path, arguments, message):
    (tmp_path / "old.sif").write_text("old")
    assert message in iorig("image", "build", *arguments, cwd=tmp_path, status=2).stderr
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"old.sif": "old"}


@pytest.mark.parametrize(
    ("folder", "options", "message"),
    [
        ("empty", [], "which is no mirror"),
        (".", ["--push"], "which is no mirror"),
        ("a:b", ["--push"], "holds ':'"),
    ],
)
def test_a_folder_that_cannot_serve_as_the_mirror_is_refused(tmp_path, folder, options, message):
    for name in ("empty", "a:b"):
        (tmp_path / name).mkdir()
    variables = os.environ | {"IORIG_MIRROR": str(tmp_path / folder)}
    arguments = ["current", "--out", tmp_path / "new.sif", *options]
    assert message in iorig("image", "build", *arguments, env=variables, status=2).stderr


def test_a_failed_build_leaves_the_old_image(tmp_path):
    (tmp_path / "old.sif").write_text("old")
    arguments = ["builtin", "--out", "old.sif", "--force", "--base", "old.sif"]
    done = iorig("image", "build", *arguments, cwd=tmp_path, status=1)
    assert "FATAL" in done.stderr
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"old.sif": "old"}


def test_without_apptainer_it_says_how_to_get_it(tmp_path):
    only_iorig = os.environ | {"PATH": str(Path(shutil.which("iorig")).parent)}
    done = iorig("image", "build", "builtin", "--out", tmp_path / "a", env=only_iorig, status=2)
    assert "conda-forge" in done.stderr
