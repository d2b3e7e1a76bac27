"""What the Spack files restate from elsewhere in the project, and the scripts' refusals."""

import re
import subprocess
from importlib.metadata import requires, version

import pytest
from support import CHECKOUT

PACKAGES = CHECKOUT / "spack-repo/spack_repo/iorig/packages"
IORIG = (PACKAGES / "iorig/package.py").read_text()


def test_the_recipe_has_every_dependency_of_the_wheel():
    listed = (CHECKOUT / "pyproject.toml").read_text().partition("\ndependencies = [")[2]
    needed = re.findall(r'"([\w-]+)>=([\d.]+)"', listed.partition("\n]")[0])
    assert len(needed) >= len([each for each in requires("iorig") if "extra ==" not in each])
    for name, oldest in needed:
        assert f'depends_on("py-{name}@{oldest}:"' in IORIG


def test_the_recipe_stages_every_folder_of_the_wheel():
    (folders,) = re.findall(r"foreach\(folder ([^)]+)\)", (CHECKOUT / "CMakeLists.txt").read_text())
    staged = re.findall(r'"(.+)"', IORIG.partition("CheckoutSources(\n")[2].partition(")")[0])
    assert set(folders.split()) <= set(staged)


@pytest.mark.parametrize("package", ["iorig", "iorig_native"])
def test_the_recipes_have_this_version(package):
    assert f'version("{version("iorig")}")' in (PACKAGES / package / "package.py").read_text()


def test_each_exact_pin_is_written_once_and_in_common():
    pins = [
        (pin, file.parent.name)
        for file in (CHECKOUT / "environments").glob("*/*.yaml")
        for pin in re.findall(r"@=[\d.]+", file.read_text())
    ]
    assert {folder for _, folder in pins} == {"common"}
    assert [pin for pin, _ in pins].count("@=3.3.0") == 1


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["eocoe"], {}, "usage:"),
        (["eocoe", "mirror"], {}, "no environment 'eocoe'. Choose from: builtin current eocoe2"),
        (["eocoe2", "mirror"], {"IORIG_MIRROR": "/x"}, "Unset it"),
    ],
)
def test_the_mirror_script_refuses_before_it_writes(tmp_path, arguments, variables, message):
    done = subprocess.run(
        [CHECKOUT / "scripts/spack-mirror.sh", *arguments],
        env={"PATH": "/usr/bin:/bin"} | variables,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr


@pytest.mark.parametrize(
    ("environment", "mirror", "keyring", "message"),
    [
        ("eocoe", "mirror", "keys", "no environment 'eocoe'"),
        ("eocoe2", "", "keys", "set IORIG_MIRROR"),
        ("eocoe2", "bin", "keys", "set IORIG_MIRROR"),
        ("eocoe2", "mirror", "mirror/spack/gpg", "the secret key would lie in"),
        ("eocoe2", "link", "mirror", "the secret key would lie in"),
        ("eocoe2", "mirror", "link/keys", "the secret key would lie in"),
        ("eocoe2", "mirror", CHECKOUT / "sites/keys", "the secret key would lie in"),
    ],
)
def test_the_binaries_script_refuses_before_it_makes_a_key(
    tmp_path, environment, mirror, keyring, message
):
    (tmp_path / "mirror/spack-packages").mkdir(parents=True)
    (tmp_path / "link").symlink_to("mirror")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/spack").symlink_to("/bin/false")
    before = set(tmp_path.rglob("*"))
    variables = {"IORIG_MIRROR": mirror, "SPACK_GNUPGHOME": keyring}
    done = subprocess.run(
        [CHECKOUT / "scripts/spack-binaries.sh", environment],
        env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"} | variables,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, set(tmp_path.rglob("*"))) == (2, before)
    assert message in done.stderr
