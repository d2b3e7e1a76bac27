"""iorig as users get it: from git or a wheel, into a clean environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import CHECKOUT, iorig, iorig_json

NOT_SHIPPED = {"tests", "benchmarks", "docs", ".ci", ".github"}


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
def installed(tmp_path_factory, repository):
    """The variables of a user who has run `pip install git+file://...`."""
    venv = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", venv)
    call(venv / "bin/pip", "install", "--no-compile", f"git+file://{repository}")
    return os.environ | {"PATH": f"{venv}/bin:/usr/bin:/bin"}


def test_an_installed_iorig_runs_the_study_outside_the_checkout(installed, tmp_path):
    small = ["--set", "transferSize=1m", "--set", "bytesPerTask=1m", "--rounds", 1]
    iorig("run", "pdi-overhead", "--out", "run", *small, cwd=tmp_path, env=installed)
    assert (tmp_path / "run/report.html").is_file()
    assert str(CHECKOUT) not in (tmp_path / "run/manifest.json").read_text()
    assert iorig_json("recipes", env=installed) == iorig_json("recipes")


def test_a_wheel_builds_without_mpi_and_carries_every_folder(repository, tmp_path):
    no_mpi = "--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_MPI=ON"
    pip_wheel = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation"]
    call(*pip_wheel, no_mpi, "--wheel-dir", tmp_path, repository)
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()

    tracked = call("git", "ls-files", cwd=repository).splitlines()
    in_folders = {name for name in tracked if "/" in name and name.split("/")[0] not in NOT_SHIPPED}
    assert in_folders <= {name.removeprefix("iorig/_tree/") for name in names}
    assert not any(name.endswith("scripts/iorig-bench") for name in names)


def test_version_and_completion():
    assert iorig("--version").stdout.startswith("iorig 0.")
    typing = {"_IORIG_COMPLETE": "complete_bash", "COMP_WORDS": "iorig run pdi", "COMP_CWORD": "2"}
    assert iorig(env=os.environ | typing).stdout.split() == ["pdi-overhead"]


def test_help_imports_nothing_heavy():
    imports = iorig("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "scipy", "matplotlib", "jinja2", "psutil", "rich.console"}


def install_packages(folder, group, programs):
    """Runs the script with these shell scripts in place of the system's programs."""
    for name in ("sed", "xargs", "dirname", "grep", "echo"):
        (folder / name).symlink_to(shutil.which(name))
    for name, body in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    script = [CHECKOUT / "scripts/install-packages.sh", group]
    environment = {"PATH": str(folder)}
    return subprocess.run(script, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("programs", "message"),
    [
        ({}, "this system has no apt"),
        ({"apt-get": "exit 9", "dpkg-query": "exit 1", "id": "echo 1000"}, "sudo apt-get install"),
    ],
)
def test_setup_that_cannot_install_lists_the_packages_and_stops(tmp_path, programs, message):
    done = install_packages(tmp_path, "build", programs)
    assert done.returncode == 2
    assert message in done.stderr
    assert "libopenmpi-dev libhdf5-openmpi-dev" in done.stderr


@pytest.mark.parametrize(("conflict", "status"), [("", 0), ("/qemu-system-x86/d", 2)])
def test_a_package_that_apt_removes_for_another_is_put_back_or_named(tmp_path, conflict, status):
    (tmp_path / "installed").write_text("qemu-utils\nopenssh-client\n")
    apt_get = f"""for word; do case $word in
        qemu-system-x86) sed -i /qemu-utils/d installed; echo $word >>installed ;;
        qemu-utils) sed -i '{conflict}' installed; echo $word >>installed ;;
    esac; done"""
    query = 'grep -qx "$4" installed && echo installed'
    programs = {"apt-get": apt_get, "dpkg-query": query, "id": "echo 0"}
    done = install_packages(tmp_path, "lustre", programs)
    assert done.returncode == status
    assert "qemu-utils" in (tmp_path / "installed").read_text()
    assert done.stderr.endswith("packages:\n    qemu-system-x86\n") == bool(conflict)
