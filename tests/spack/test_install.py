"""`builtin` is mirrored, installed with the network off, and used from its view."""

import json
import shutil
from pathlib import Path

import pytest
from support import iorig_json

pytestmark = pytest.mark.spack

# A network of its own, with only the loopback that MPI needs.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    return tmp_path_factory.mktemp("mirror")


@pytest.fixture(scope="module")
def installed(new_checkout, mirror, tmp_path_factory):
    checkout = new_checkout()
    checkout.run("scripts/spack-mirror.sh", "builtin", mirror)

    # Nothing that Spack has downloaded or built before may help.
    folder = checkout.environment("builtin")
    own = tmp_path_factory.mktemp("spack")
    config = {"install_tree": {"root": f"{own}/store"}, "source_cache": f"{own}/downloads"}
    (folder / ".spack-env/detected").mkdir(parents=True, exist_ok=True)
    (folder / ".spack-env/detected/config.yaml").write_text(json.dumps({"config": config}))
    checkout.run(*OFFLINE, "spack", "-e", folder, "install", "-j2", IORIG_MIRROR=mirror)
    return checkout


def in_view(checkout, script):
    """Runs a script as a user would who has Spack, and no other iorig."""
    activate = f'eval "$(spack env activate --sh {checkout.environment("builtin")})"'
    path = f"{Path(shutil.which('spack')).parent}:/usr/bin:/bin"
    return checkout.run("bash", "-ec", f"{activate}\n{script}", PATH=path)


def test_the_view_holds_the_programs(installed):
    view = installed.environment("builtin") / ".spack-env/view/bin"
    for program in ("iorig", "iorig-bench", "jube"):
        assert in_view(installed, f"command -v {program}").strip() == str(view / program)
    assert "2.7.1" in in_view(installed, "jube --version")


def test_the_demo_runs_from_the_view_and_keeps_the_lock(installed, tmp_path):
    run = tmp_path / "run"
    in_view(
        installed, f"iorig run pdi-overhead --out {run} --rounds 6 --scratch {tmp_path / 'scratch'}"
    )

    status = iorig_json("status", run)
    assert status["done"] == status["planned"] > 0
    (kept,) = run.rglob("spack.lock")
    assert kept.read_bytes() == (installed.environment("builtin") / "spack.lock").read_bytes()
    engine = json.loads((run / "manifest.json").read_text())["stack"]["engine"]
    assert "/iorig-native-" in engine["path"]
    assert {"POSIX", "PDI", "HDF5", "NCMPI"} <= set(engine["apis"])
    assert {verdict["arm"] for verdict in iorig_json("report", run)["verdicts"]} == {"PDI"}


def test_jube_finds_its_templates(installed):
    packages = {"jube": {"require": ["resource_manager=slurm"]}}
    (installed.root / "sites/local/packages.yaml").write_text(json.dumps({"packages": packages}))
    installed.concretize("builtin")
    installed.spack("builtin", "install", "-j2", "jube")
    assert "platform.xml" in in_view(installed, 'ls "${JUBE_INCLUDE_PATH%%:*}"').split()


def test_site_init_takes_its_recipes_from_the_mirror(installed, mirror, tmp_path):
    def init(name, **variables):
        new_user = {"SPACK_USER_CACHE_PATH": tmp_path / "cache", "SPACK_DISABLE_LOCAL_CONFIG": 1}
        command = [*OFFLINE, "iorig", "site", "init", tmp_path / name]
        return installed.run(*command, **new_user, **variables)

    assert "set IORIG_MIRROR" in init("without")
    assert "compiler: gcc@" in init("with", IORIG_MIRROR=mirror)
