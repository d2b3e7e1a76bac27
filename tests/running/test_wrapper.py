"""The flags and hints that recipes/common/wrapper.sh hands to an engine."""

import os
import subprocess

import pytest
from support import CHECKOUT

from iorig.model.plan import Configuration
from iorig.programs.ior.launching import engine_apis
from iorig.programs.ior.parsing.command_line import read_command_line


def launches(folder, flags, cold_read="none", **variables):
    wrapper = ["bash", CHECKOUT / "recipes/common/wrapper.sh", "ior", "1", cold_read, "engine"]
    environment = {"PATH": os.environ["PATH"], "IORIG_DATA": str(folder)} | variables
    command = [*wrapper, "::", "::", "echo", *flags.split()]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).splitlines()


def test_no_switch_is_given_twice(tmp_path):
    assert launches(tmp_path, "-k -F -e -w -r -e -F -v -v") == ["-k -F -e -w -r -v -v"]
    assert launches(tmp_path, "-k -e -w -r -e", "evict") == [
        "-w -i 1 -k -e",
        "-r -i 1 -k -e",
    ]


@pytest.mark.parametrize(("version", "fsync"), [("3.0.1", "1"), ("3.3.0", "0"), ("4.0.0", "0")])
def test_a_run_that_was_given_e_twice_did_not_sync(version, fsync):
    assert read_command_line("-e -w -e", version, "POSIX")["fsync"] == fsync


@pytest.mark.parametrize(
    ("flags", "translated"),
    [
        ("-a MPIIO -V -p", "-a MPIIO --mpiio.useFileView --mpiio.preallocate"),
        ("-n -J 1m -a hdf5", "--hdf5.noFill --hdf5.setAlignment=1m -a hdf5"),
        ("-a NCMPI -H -U file", "-a NCMPI --ncmpi.showHints --ncmpi.hintsFileName=file"),
    ],
)
def test_flags_of_ior_3_become_options_of_a_module(tmp_path, flags, translated):
    assert launches(tmp_path, flags, IORIG_IOR_RELEASE="4") == [translated]


def test_romio_gets_the_hints_of_iors_file_in_its_own(tmp_path):
    (tmp_path / "hints").write_bytes(
        b"# tuned\r\nIOR_HINT__MPI__cb_nodes=2\r\nIOR_HINT__MPI__romio_cb_write enable"
    )
    variables = {"OMPI_MCA_io": "^ompio", "IOR_HINT__MPI__cb_nodes": "1"}
    assert launches(tmp_path, "-a MPIIO -U hints -w", **variables) == ["-a MPIIO -w"]
    assert (tmp_path / "romio-hints").read_text().startswith("cb_nodes 2\nromio_cb_write enable\n")


def test_only_the_engines_own_a_names_an_api():
    command = 'jsrun -a 4 "$IORIG_ENGINE" -a POSIX \\\n -a MASTER && cp -a data kept'
    assert engine_apis(Configuration(arm="a", command=command)) == {"POSIX", "MASTER"}
