"""Real Spack, on a copy of the checkout, so that no lock or view of the user's is touched."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import CHECKOUT

SPACK_TIMEOUT_S = 3600


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("spack"):
            item.add_marker(pytest.mark.timeout(SPACK_TIMEOUT_S))


class Checkout:
    def __init__(self, root):
        self.root = root
        listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listed, cwd=CHECKOUT, text=True).split("\0")[:-1]:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(CHECKOUT / name, root / name)

    def environment(self, name):
        return self.root / "environments" / name

    def run(self, *command, fails=False, **variables):
        """What the command prints, on both streams."""
        ours = ("IORIG_SITE", "IORIG_MIRROR", "SPACK_ENV", "SETUPTOOLS_USE_DISTUTILS")
        inherited = {name: value for name, value in os.environ.items() if name not in ours}
        done = subprocess.run(
            [str(word) for word in command],
            env=inherited | {name: str(value) for name, value in variables.items()},
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert bool(done.returncode) == fails, done.stdout[-6000:]
        return done.stdout

    def spack(self, environment, *arguments, **options):
        return self.run("spack", "-e", self.environment(environment), *arguments, **options)

    def concretize(self, environment, **options):
        self.spack(environment, "concretize", "--force", **options)
        return Lock(self.environment(environment) / "spack.lock")


class Lock:
    def __init__(self, path):
        self.nodes = list(json.loads(Path(path).read_text())["concrete_specs"].values())
        self.names = [node["name"] for node in self.nodes]

    def __getitem__(self, name):
        """The package of that name, which must be there exactly once."""
        (node,) = (node for node in self.nodes if node["name"] == name)
        links = {each["name"]: each["hash"] for each in node.get("dependencies", [])}
        return node["parameters"] | node | {"dependencies": links}


@pytest.fixture(scope="session")
def new_checkout(tmp_path_factory):
    if not shutil.which("spack"):
        pytest.skip("SPACK IS NOT ON THE PATH: the recipes and environments are not being tested")
    return lambda: Checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="session")
def checkout(new_checkout):
    return new_checkout()
