"""The scripts behind `make setup`: Debian's packages, and the virtual environment."""

import os
import shutil
import subprocess
import sys

import pytest
from support import CHECKOUT

# A real Python that gives another version.
OLD_PYTHON = f"""case $1 in
    -c) exec {sys.executable} -c "import sys; sys.version_info = (3, 9, 18); $2" ;;
    *) exit 9 ;;
esac"""


def run_script(folder, name, argument, programs, **variables):
    """Runs a script with these shell scripts in place of the system's programs."""
    for tool in ("sed", "seq", "xargs", "dirname", "grep", "echo"):
        (folder / tool).symlink_to(shutil.which(tool))
    for program, body in programs.items():
        (folder / program).write_text(f"#!/bin/sh\n{body}\n")
        (folder / program).chmod(0o755)
    script = [CHECKOUT / "scripts" / name, argument]
    environment = os.environ | {"PATH": str(folder), "IORIG_OWN_PACKAGES": "", "PYTHON": ""}
    environment |= variables
    return subprocess.run(script, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("programs", "message"),
    [
        ({}, "this system has no apt"),
        ({"apt-get": "exit 9", "dpkg-query": "exit 1", "id": "echo 1000"}, "sudo apt-get install"),
    ],
)
def test_setup_that_cannot_install_lists_the_packages_and_stops(tmp_path, programs, message):
    done = run_script(tmp_path, "install-packages.sh", "build", programs)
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
    done = run_script(tmp_path, "install-packages.sh", "lustre", programs)
    assert done.returncode == status
    assert "qemu-utils" in (tmp_path / "installed").read_text()
    assert done.stderr.endswith("packages:\n    qemu-system-x86\n") == bool(conflict)


def test_a_venv_of_an_old_python3_is_made_again_with_a_newer_one(tmp_path):
    (tmp_path / "venv/bin").mkdir(parents=True)
    (tmp_path / "venv/bin/python").symlink_to(tmp_path / "python3")
    programs = {"python3": OLD_PYTHON, "python3.12": f'exec {sys.executable} "$@"'}
    done = run_script(tmp_path, "make-venv.sh", "venv", programs)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "venv/bin/python").samefile(sys.executable)


@pytest.mark.parametrize("variables", [{}, {"PYTHON": "python3"}])
def test_without_a_new_enough_python_setup_says_what_it_needs(tmp_path, variables):
    newer = {"python3.12": "exit 0"} if variables else {}
    done = run_script(
        tmp_path, "make-venv.sh", "venv", {"python3": OLD_PYTHON} | newer, **variables
    )
    assert done.returncode == 2
    assert "needs Python 3.10 or later" in done.stderr


def test_the_pip_of_ubuntu_22_04_is_brought_up_to_date(tmp_path):
    # Later Pythons cannot run that pip, so only its record is put in place.
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    (record,) = tmp_path.glob("venv/lib/*/site-packages/pip-*.dist-info")
    old = record.rename(record.with_name("pip-22.0.2.dist-info"))
    (old / "METADATA").write_text("Metadata-Version: 2.1\nName: pip\nVersion: 22.0.2\n")
    (old / "RECORD").write_text((old / "RECORD").read_text().replace(record.name, old.name))
    done = run_script(tmp_path, "make-venv.sh", "venv", {})
    assert done.returncode == 0, done.stderr
    (record,) = tmp_path.glob("venv/lib/*/site-packages/pip-*.dist-info")
    assert int(record.name.split("-")[1].partition(".")[0]) >= 23
