"""Refusals, and the choice of base image against a mock of Docker."""

import os
import shutil

import pytest
from support import iorig

MOCK_DOCKER = """#!/bin/sh
echo "$*" >>{log}
case $1 in
pull) echo "no route to the registry" >&2; exit {pull_status} ;;
import) cat >/dev/null ;;
build) echo "the mock builds nothing"; exit 1 ;;
esac
"""


@pytest.fixture
def mock_docker(tmp_path, monkeypatch):
    def install(pull_status=0):
        log = tmp_path / "log"
        scripts = {"docker": MOCK_DOCKER.format(log=log, pull_status=pull_status)}
        for name, script in (scripts | {"mmdebstrap": "#!/bin/sh\n"}).items():
            (tmp_path / name).write_text(script)
            (tmp_path / name).chmod(0o755)
        return log

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("IORIG_BASE_IMAGE", raising=False)
    return install


@pytest.mark.parametrize(
    ("pull_status", "base"), [(0, "debian:bookworm-slim"), (1, "iorig-debian:bookworm")]
)
def test_the_base_is_bootstrapped_where_no_registry_answers(mock_docker, pull_status, base):
    log = mock_docker(pull_status)
    assert "the mock builds nothing" in iorig("testbed", "up", status=2).stderr
    assert f"BASE_IMAGE={base} " in log.read_text()
    assert ("import - " in log.read_text()) == bool(pull_status)


def test_the_image_is_built_without_adios2_where_that_cannot_be_had(mock_docker, tmp_path):
    log = mock_docker()
    docker, conda = tmp_path / "docker", tmp_path / "micromamba"
    on_arm = '\n[ "$1 $2" != "image inspect" ] || exec echo arm64\n'
    docker.write_text(docker.read_text().replace("\n", on_arm, 1))
    conda.write_text('#!/bin/sh\necho "nothing for $CONDA_SUBDIR"; exit 1\n')
    conda.chmod(0o755)
    said = iorig("testbed", "up", status=2).stderr
    for expected in ("nothing for linux-aarch64", "will lack ADIOS2", "the mock builds nothing"):
        assert expected in said
    assert "ADIOS2_IMAGE" not in log.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--nodes", 9], "'--nodes'"),
        (["--storage", "lustr"], "volume, lustre or an existing folder"),
        (["--name", "My Cluster"], "no name for a cluster"),
        (["--osts", 4], "without --storage lustre"),
        (["--ost-bandwidth", "8m"], "without --storage lustre"),
        (["--storage", "lustre", "--ost-bandwidth", "fast"], "'fast' is neither"),
        (["--storage", "lustre", "--ost-bandwidth", "8"], "from 64k up"),
        (["--link-bandwidth", "100"], "--link-bandwidth takes a size per second from 64k up"),
        (["--link-bandwidth", "33g"], "goes up to 32g"),
    ],
)
def test_bad_options_are_refused_before_anything_is_built(mock_docker, options, message):
    log = mock_docker()
    log.touch()
    assert message in iorig("testbed", "up", *options, status=2).stderr
    assert "build" not in log.read_text()


def test_missing_docker_is_named(tmp_path, monkeypatch):
    (tmp_path / "iorig").symlink_to(shutil.which("iorig"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs Docker" in iorig("testbed", "up", "--name", "no-docker", status=2).stderr
