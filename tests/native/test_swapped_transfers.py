"""A backend that puts two of a rank's transfers in each other's place is caught."""

import os

import pytest
from ior_pattern import pattern
from support import iorig_json

SHAPE = "-t 48 -b 96 -s 2 -G 77"
# ROMIO moves a contiguous transfer with one pread or pwrite.
ROMIO = {"OMPI_MCA_io": "^ompio"}


@pytest.fixture
def swapping(preload):
    """The command prefix under which these calls swap a file's first two transfers."""
    return lambda calls, size: [
        *preload("swap_transfers"),
        f"SWAP_IN={calls}",
        f"SWAP_BYTES={size}",
    ]


@pytest.mark.parametrize("calls", ["write,pwrite", "read,pread"])
@pytest.mark.parametrize("api", ["POSIX", "PDI", "MPIIO", "MASTER"])
def test_both_checks_find_the_swap_under_l_offset(engine, swapping, api, calls):
    flags = f"-a {api} {SHAPE} -l o -w -W -r -R"
    output = engine(flags, under=swapping(calls, 48), status=1, **ROMIO).stdout
    assert "WARNING: incorrect data on write (6 errors found)." in output
    assert "WARNING: incorrect data on read (6 errors found)." in output


def test_without_l_offset_the_swap_passes_as_it_does_in_ior(engine, swapping):
    assert "WARNING" not in engine(f"{SHAPE} -w -W -r -R", under=swapping("write", 48)).stdout


@pytest.mark.parametrize("api", ["HDF5", "NCMPI"])
def test_a_swap_inside_a_container_is_found(engine, tmp_path, api):
    engine(f"-a {api} {SHAPE} -l o -w -k")
    file, block = tmp_path / "data", pattern([0], 77, 48, 96, 1)
    file.write_bytes(file.read_bytes().replace(block, block[48:] + block[:48]))
    assert "(6 errors found)" in engine(f"-a {api} {SHAPE} -l o -r -R", status=1).stdout


def test_a_swap_in_both_directions_shows_only_in_the_file(engine, swapping, tmp_path):
    engine(f"{SHAPE} -l o -w -W -r -R -k", under=swapping("read,write", 48))
    right = pattern([0], 77, 48, 96, 2)
    assert (tmp_path / "data").read_bytes() == right[48:96] + right[:48] + right[96:]


def test_the_selftest_names_the_apis_that_swap(swapping):
    # POSIX, and PDI and MASTER through it, swap only as they read. MPIIO swaps in both directions.
    _, *variables = swapping("read,pread,pwrite", 256 << 10)
    env = os.environ | ROMIO | dict(variable.split("=", 1) for variable in variables)
    faults = iorig_json("doctor", "--selftest", status=1, env=env)["faults"]
    for api in ("POSIX", "PDI", "MASTER"):
        assert "The data read back differed" in faults[api]
    assert "data.MPIIO differ" in faults["MPIIO"]
