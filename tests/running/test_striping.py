"""A run on Lustre, against a mock `lfs` that prints what a real one did."""

import os
import subprocess

import pytest
from support import CHECKOUT

from iorig import registry
from iorig.model.errors import InputError
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.running import stack


@pytest.fixture
def default_layout(corpus, tmp_path, monkeypatch):
    def install(name):
        (printed,) = corpus.rglob(name)
        (tmp_path / "lfs").write_text(
            f'#!/bin/sh\ncase "$*" in\nsetstripe*) echo "$*" ;;\n*-c*) echo " 2" ;;\n'
            f"--version) echo lfs 2.15.8 ;;\n*) cat {printed} ;;\nesac\n"
        )
        (tmp_path / "lfs").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


def stripe(count, size):
    command = ["bash", CHECKOUT / "recipes/common/wrapper.sh", "stripe", count, size]
    environment = os.environ | {"IORIG_DATA": "data"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_a_size_alone_keeps_the_folders_own_count(default_layout):
    default_layout("getstripe-dir.txt")
    assert stripe("0", "4m").stdout == "setstripe -c 2 -S 4m data\n"


def test_a_size_alone_never_replaces_a_progressive_layout(default_layout):
    default_layout("getstripe-pfl.txt")
    refused = stripe("0", "4m")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert stripe("8", "4m").stdout == "setstripe -c 8 -S 4m data\n"


@pytest.mark.parametrize(
    "size", ["stripeSize=0,4m", "environment=IOR_HINT__MPI__striping_unit=4096"]
)
def test_that_is_refused_before_the_run_starts(default_layout, tmp_path, monkeypatch, size):
    default_layout("getstripe-pfl.txt")
    monkeypatch.setattr(stack, "mount_of", lambda _: ("lustre", "/lustre"))
    request = ExperimentSpec("pdi-overhead", "local", [size], {"scratch": str(tmp_path)})
    experiment = plan_experiment(request, registry.programs())
    with pytest.raises(InputError, match=r"is progressive.*Set stripeCount too"):
        stack.observe_stack(experiment.manifest, experiment.plan, 0, None, registry.programs())


@pytest.mark.parametrize(("filesystem", "version"), [("lustre", "2.15.8"), ("ext4", None)])
def test_the_clients_version_is_recorded_only_on_lustre(
    default_layout, tmp_path, monkeypatch, filesystem, version
):
    default_layout("getstripe-dir.txt")
    monkeypatch.setattr(stack, "mount_of", lambda _: (filesystem, "/scratch"))
    request = ExperimentSpec("pdi-overhead", "local", [], {"scratch": str(tmp_path)})
    experiment = plan_experiment(request, registry.programs())
    found = stack.observe_stack(experiment.manifest, experiment.plan, 0, None, registry.programs())
    assert found.versions.get("lustre") == version
