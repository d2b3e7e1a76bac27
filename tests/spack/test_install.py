"""`builtin` is built into a mirror, installed from it elsewhere, and used, all with no network."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import iorig_json

pytestmark = pytest.mark.spack

# A network of its own, with only the loopback that MPI needs.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "sh"]
TOKEN = "a-secret-in-the-shell-of-the-builder"


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    return tmp_path_factory.mktemp("mirror")


@pytest.fixture(scope="module")
def keyrings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    yield folder
    for keyring in folder.iterdir():
        subprocess.run(["gpgconf", "--homedir", keyring, "--kill", "all"], check=True)


def with_own_store(checkout, store):
    """Nothing that Spack has downloaded or built before may help."""
    scope = checkout.environment("builtin") / ".spack-env/detected"
    scope.mkdir(parents=True)
    config = {"install_tree": {"root": str(store)}, "source_cache": str(checkout.root / "fetched")}
    (scope / "config.yaml").write_text(json.dumps({"config": config}))
    return checkout


@pytest.fixture(scope="module")
def builder(new_checkout, mirror, keyrings, tmp_path_factory):
    """Fills the mirror, and compiles from its sources with the network off."""
    checkout = with_own_store(new_checkout(), tmp_path_factory.mktemp("a"))
    checkout.run("scripts/spack-mirror.sh", "builtin", mirror)
    shutil.rmtree(checkout.root / "fetched", ignore_errors=True)
    variables = {"IORIG_MIRROR": mirror, "SPACK_GNUPGHOME": keyrings / "builder", "TOKEN": TOKEN}
    checkout.run(*OFFLINE, "scripts/spack-binaries.sh", "builtin", **variables)
    # No binary may go on working because the prefix that it was built in is still there.
    shutil.rmtree(checkout.root / "build")
    return checkout


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("a-longer-prefix-than-the-builder-has")


@pytest.fixture(scope="module")
def installed(builder, new_checkout, mirror, keyrings, store):
    """A colleague, with another checkout, store and keyring, who is given no source to compile."""
    checkout = with_own_store(new_checkout(), store)
    copy = checkout.root / "mirror"
    copy.mkdir()
    for name in ("binaries", "spack-packages"):
        (copy / name).symlink_to(mirror / name)
    variables = {"IORIG_MIRROR": copy, "SPACK_GNUPGHOME": keyrings / "colleague"}
    spack = [*OFFLINE, "spack", "-e", checkout.environment("builtin")]
    checkout.run(
        "sh", "-c", 'yes | "$@" buildcache keys --install --trust', "sh", *spack, **variables
    )
    checkout.run(*spack, "install", "-j2", **variables)
    return checkout


def in_view(checkout, script):
    """Runs a script as a user would who has Spack, and no other iorig."""
    activate = f'eval "$(spack env activate --sh {checkout.environment("builtin")})"'
    path = f"{Path(shutil.which('spack')).parent}:/usr/bin:/bin"
    return checkout.run("bash", "-ec", f"{activate}\n{script}", PATH=path)


def test_the_colleague_compiles_nothing(installed, store):
    prefixes = [spec.parents[1] for spec in store.glob("*/*/.spack/spec.json")]
    assert {"iorig", "iorig-native", "jube"} <= {each.name.rsplit("-", 2)[0] for each in prefixes}
    assert [each for each in prefixes if not (each / ".spack/binary_distribution").exists()] == []


def test_binaries_are_not_taken_until_their_key_is_trusted(builder, mirror, keyrings):
    command = ["install", "--use-buildcache", "only", "py-pyyaml"]
    variables = {"IORIG_MIRROR": mirror, "SPACK_GNUPGHOME": keyrings / "stranger"}
    assert "No public key" in builder.spack("builtin", *command, **variables, fails=True)


def test_the_builder_keeps_no_view_into_the_padded_store(builder):
    assert not (builder.environment("builtin") / ".spack-env/view").is_symlink()


def test_the_mirror_is_readable_by_all_and_holds_no_secret(builder, mirror, keyrings):
    (key,) = keyrings.glob("builder/private-keys-v1.d/*")
    secrets = [key.read_bytes(), b"BEGIN PGP PRIVATE KEY", TOKEN.encode()]
    public_keys = 0
    for path in (mirror / "binaries").rglob("*"):
        assert path.stat().st_mode & 0o044 == (mirror / "sources").stat().st_mode & 0o044, path
        if path.is_file():
            data = path.read_bytes()
            data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
            assert not any(secret in data for secret in secrets), path
            public_keys += data.startswith(b"-----BEGIN PGP PUBLIC KEY")
    assert public_keys == 1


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


def test_jube_finds_its_templates(installed, mirror, keyrings):
    packages = {"jube": {"require": ["resource_manager=slurm"]}}
    (installed.root / "sites/local/packages.yaml").write_text(json.dumps({"packages": packages}))
    # The mirror has no binary of this variant, so its source serves.
    variables = {"IORIG_MIRROR": mirror, "SPACK_GNUPGHOME": keyrings / "colleague"}
    installed.concretize("builtin", **variables)
    installed.spack("builtin", "install", "-j2", "jube", **variables)
    assert "platform.xml" in in_view(installed, 'ls "${JUBE_INCLUDE_PATH%%:*}"').split()


def test_site_init_takes_its_recipes_from_the_mirror(installed, mirror, tmp_path):
    def init(name, **variables):
        new_user = {"SPACK_USER_CACHE_PATH": tmp_path / "cache", "SPACK_DISABLE_LOCAL_CONFIG": 1}
        command = [*OFFLINE, "iorig", "site", "init", tmp_path / name]
        return installed.run(*command, **new_user, **variables)

    assert "set IORIG_MIRROR" in init("without")
    assert "compiler: gcc@" in init("with", IORIG_MIRROR=mirror)
