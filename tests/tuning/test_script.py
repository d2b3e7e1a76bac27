"""What is proposed for each MPI, and the form in which settings.sh hands it over."""

import os
import subprocess
from pathlib import Path

import pytest

from iorig.model.manifest import Stack
from iorig.model.plan import Configuration
from iorig.model.program import LaunchOutput
from iorig.model.tuning import Candidate, Tuning
from iorig.tools.tune.in_force import idle_settings
from iorig.tools.tune.mpi import Mpi
from iorig.tools.tune.proposals import propose
from iorig.tools.tune.script import settings_script

OPEN_MPI_4, OPEN_MPI_5, MPICH = "Open MPI 4.1.4", "Open MPI 5.0.7", "Version: 4.0.2"
INTEL = "IntelR MPI Library for Linux* OS, Version 2021.10"
CRAY = ""
ROMIO = {"env.OMPI_MCA_io": "^ompio"}


def stack_of(mpi, filesystem="ext4"):
    environment = {} if mpi else {"MPICH_DIR": "/opt/cray/pe/mpich/8.1.28/ofi/gnu/12.3"}
    where = {"scratch": "/scratch", "mount_point": "/scratch", "filesystem": filesystem}
    return Stack(versions={"mpi": mpi}, environment=environment, **where)


def own_program(command='srun app "$IORIG_DATA"', **parameters):
    shape = {"nodes": 2, "tasks": 8, "launcher": "srun"}
    return Configuration(
        arm="a", program="command", command=command, parameters=parameters, **shape
    )


def script_for(settings, mpi, command="srun app"):
    environment = {name: value for name, value in settings.items() if "." in name}
    if "env.OMPI_MCA_io" in settings:
        command = f"export OMPI_MCA_io='^ompio'\n{command}"
    winner = Candidate(settings=settings, environment=environment)
    answer = f"Use {settings}, or\n{'; '.join(settings.values())}."
    return settings_script(
        answer, winner, own_program(command, **settings), Tuning(), stack_of(mpi)
    )


@pytest.fixture(params=["sh", "bash"])
def source(request, tmp_path):
    """Sources a script twice in a strict shell, and returns the variables that it set."""

    def run(script, **variables):
        (tmp_path / "settings.sh").write_text(script)
        (empty := tmp_path / "elsewhere").mkdir(exist_ok=True)
        given = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path), **variables}
        text = "set -euC; . ../settings.sh; . ../settings.sh; env -0"
        done = subprocess.run(
            [request.param, "-c", text], cwd=empty, env=given, capture_output=True, check=True
        )
        assert not list(empty.iterdir())
        found = dict(each.split("=", 1) for each in done.stdout.decode().split("\0") if each)
        return {
            name: Path(value).read_text() if name == "ROMIO_HINTS" else value
            for name, value in found.items()
            if given.get(name) != value and name not in ("PWD", "SHLVL", "_")
        }

    return run


@pytest.mark.parametrize(
    ("mpi", "settings", "variables"),
    [
        (OPEN_MPI_4, {"hint.cb_nodes": "4"}, {"OMPI_MCA_io_ompio_num_aggregators": "4"}),
        *(
            (
                mpi,
                {"hint.cb_nodes": "4", "hint.romio_cb_write": "enable"} | ROMIO,
                {"OMPI_MCA_io": "^ompio", "ROMIO_HINTS": "cb_nodes 4\nromio_cb_write enable\n"},
            )
            for mpi in (OPEN_MPI_4, OPEN_MPI_5)
        ),
        (MPICH, {"hint.cb_config_list": "*:2"}, {"ROMIO_HINTS": "cb_config_list *:2\n"}),
        (CRAY, {"hint.cb_nodes": "4"}, {"MPICH_MPIIO_HINTS": "*:cb_nodes=4"}),
        (
            INTEL,
            {"hint.striping_factor": "8"},
            {"I_MPI_EXTRA_FILESYSTEM": "on", "ROMIO_HINTS": "striping_factor 8\n"},
        ),
    ],
)
def test_each_mpi_gets_its_own_form_and_no_other(source, mpi, settings, variables):
    assert source(script_for(settings, mpi)) == variables


def test_earlier_hints_stay_unless_they_are_replaced(source, tmp_path):
    (earlier := tmp_path / "site-hints").write_text("cb_nodes 1\nromio_ds_read disable\n")
    found = source(script_for({"hint.cb_nodes": "4"}, MPICH), ROMIO_HINTS=str(earlier))
    assert found == {"ROMIO_HINTS": "cb_nodes 4\nromio_ds_read disable\n"}


def test_values_stay_text(source):
    text = "$(touch x) `touch y` 'a\" \\\ntouch z #"
    found = source(script_for({"env.NOTE": text, "hint.key": "$(>x)'%s"}, MPICH))
    assert found == {"NOTE": text, "ROMIO_HINTS": "key $(>x)'%s\n"}


def test_mpirun_is_told_to_pass_the_variables_on(source):
    found = source(script_for({"env.BUFFER": "8"}, OPEN_MPI_4, "mpirun -np 8 app"))
    assert set(found["OMPI_MCA_mca_base_env_list"].split(";")) == {"BUFFER"}
    script = script_for({"env.BUFFER": "8"}, OPEN_MPI_4, "mpirun -x PATH app")
    assert source(script) == {"BUFFER": "8"}
    assert "-x BUFFER" in script


def test_only_the_named_folder_is_striped(source, tmp_path):
    (lfs := tmp_path / "lfs").write_text('#!/bin/sh\nprintf "[%s]" "$@" >"$HOME/asked"\n')
    lfs.chmod(0o755)
    script = script_for({"stripeCount": "-1", "stripeSize": "4m"}, MPICH)
    source(script)
    assert not (tmp_path / "asked").exists()
    source(script, IORIG_DATA="/scratch/my files")
    assert (tmp_path / "asked").read_text() == "[setstripe][-c][-1][-S][4m][/scratch/my files]"


def test_shellcheck_passes():
    settings = {"stripeSize": "4m", "hint.romio_cb_write": "enable"} | ROMIO
    script = script_for(settings, OPEN_MPI_4, "mpirun app")
    subprocess.run(["shellcheck", "-"], input=script, text=True, check=True)


def proposed(mpi, filesystem="ext4", configuration=None):
    stack, configuration = stack_of(mpi, filesystem), configuration or own_program()
    proposals = propose([configuration], stack, Mpi.of(stack, configuration.command))
    assert all(each.why for each in proposals)
    return proposals, {name for each in proposals for name in each.settings}


@pytest.mark.parametrize("filesystem", ["ext4", "lustre"])
@pytest.mark.parametrize("mpi", [OPEN_MPI_4, OPEN_MPI_5, MPICH, INTEL, CRAY])
def test_proposals_suit_the_mpi_and_the_file_system(mpi, filesystem):
    proposals, names = proposed(mpi, filesystem)
    assert 7 <= len(proposals) <= 18
    assert ("stripeCount" in names) == (filesystem == "lustre")
    assert ("env.OMPI_MCA_fcoll" in names) == mpi.startswith("Open MPI")
    assert ("hint.romio_cb_write" in names) == (mpi != OPEN_MPI_5)


def test_proposals_suit_the_access_pattern():
    posix = Configuration(arm="a", api="POSIX", command="ior -F")
    assert proposed(OPEN_MPI_4, "lustre", posix)[1] == {"stripeCount"}
    independent = Configuration(arm="a", api="MPIIO", command="ior")
    assert proposed(OPEN_MPI_4, "ext4", independent)[1] == {"env.OMPI_MCA_io"}


def test_a_hint_that_the_program_overrides_is_idle():
    printed = "key = cb_nodes     value = 2\nkey = romio_cb_write    value = enable\n"
    launch = LaunchOutput(configuration=own_program(), stdout=printed)
    settings = {"hint.cb_nodes": "8", "hint.romio_cb_write": "enable", "env.A": "1"}
    assert idle_settings(settings, launch) == {"hint.cb_nodes"}
