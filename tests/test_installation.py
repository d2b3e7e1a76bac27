"""iorig as users get it: from git or a wheel, into a clean environment, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
from support import CHECKOUT, iorig, iorig_json

NOT_SHIPPED = {"tests", "benchmarks", "docs", ".ci", ".github"}

# Every worker that ran one of these would build its own venv.
pytestmark = pytest.mark.xdist_group("installation")


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a git repository, uncommitted changes included."""
    copy = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        call("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def venv(tmp_path_factory, repository):
    """Of a user who has run `pip install git+file://...`."""
    folder = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "--no-compile", f"git+file://{repository}")
    return folder


def wheel(repository, folder, *definitions):
    """Builds it with these CMake variables."""
    settings = [f"--config-settings=cmake.define.{each}" for each in definitions]
    pip_wheel = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"]
    call(*pip_wheel, *settings, "--wheel-dir", folder, repository)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


def test_an_installed_iorig_runs_the_study_outside_the_checkout(venv, tmp_path):
    installed = os.environ | {"PATH": f"{venv}/bin:/usr/bin:/bin"}
    small = ["--set", "transferSize=1m", "--set", "bytesPerTask=1m", "--rounds", 1]
    iorig("run", "pdi-overhead", "--out", "run", *small, cwd=tmp_path, env=installed)
    assert (tmp_path / "run/report.html").is_file()
    assert str(CHECKOUT) not in (tmp_path / "run/manifest.json").read_text()
    assert iorig_json("recipes", env=installed) == iorig_json("recipes")


def test_without_jube_the_advice_is_a_pip_command_that_needs_no_active_venv(venv, tmp_path):
    user = {"under": ["env", f"PATH={tmp_path}"]}
    (tmp_path / "iorig").symlink_to(venv / "bin/iorig")
    (tmp_path / "sh").symlink_to("/bin/sh")
    said = iorig("plan", "pdi-overhead", status=2, **user).stderr
    assert re.search(rf"{venv}/bin/python\S* -m pip install 'https://\S+#sha256=", said)

    (venv / "bin/jube").symlink_to(shutil.which("jube"))
    iorig("plan", "pdi-overhead", **user)


def test_without_libyaml_the_engine_lacks_only_pdi(repository, tmp_path):
    built = wheel(repository, tmp_path, "YAML_INCLUDE_DIR=OFF", "CMAKE_C_FLAGS_RELEASE=-O0")
    engine = built.extract(
        next(n for n in built.namelist() if n.endswith("/iorig-bench")), tmp_path
    )
    call("chmod", "+x", engine)
    apis = [
        set(re.search(r"API for I/O \[(.*)\]", call(each, "-h"))[1].split("|")) - {"ADIOS2"}
        for each in (engine, "iorig-bench")
    ]
    assert apis[0] == apis[1] - {"PDI"}


def test_a_wheel_for_macos_compiles_nothing(repository, tmp_path):
    no_compiler = "CMAKE_C_COMPILER=/bin/false"
    names = wheel(repository, tmp_path, "CMAKE_SYSTEM_NAME=Darwin", no_compiler).namelist()
    assert not [name for name in names if ".data/" in name]


def test_a_wheel_builds_without_mpi_and_carries_every_folder(repository, tmp_path):
    names = wheel(repository, tmp_path, "CMAKE_DISABLE_FIND_PACKAGE_MPI=ON").namelist()

    tracked = call("git", "ls-files", cwd=repository).splitlines()
    in_folders = {name for name in tracked if "/" in name and name.split("/")[0] not in NOT_SHIPPED}
    assert in_folders <= {name.removeprefix("iorig/_tree/") for name in names}
    assert not any(name.endswith("scripts/iorig-bench") for name in names)


def test_version_and_completion():
    assert iorig("--version").stdout.startswith("iorig 0.")
    typing = {"_IORIG_COMPLETE": "complete_bash", "COMP_WORDS": "iorig run pdi", "COMP_CWORD": "2"}
    assert iorig(env=os.environ | typing).stdout.split() == ["pdi-hdf5", "pdi-overhead"]


def test_help_imports_nothing_heavy():
    imports = iorig("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "matplotlib", "jinja2", "psutil", "rich.console"}


def test_no_requirement_is_an_address_which_uv_would_refuse(venv):
    (found,) = metadata.distributions(name="iorig", path=[str(next(venv.glob("lib/*/site-*")))])
    assert [each for each in found.requires if "://" in each] == []
