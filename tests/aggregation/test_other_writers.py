"""What others write into the gaps of a collective write, during that write, stays in the file."""

import re

import pytest
from aggregation.other_writers import bytes_lost_between_nodes

OMPIO = {"OMPI_MCA_io": "ompio"}
ROMIO = {"OMPI_MCA_io": "^ompio"}
NOTHING_LOST = ["another communicator: 0 bytes lost", "pending writes: 0 bytes lost"]


@pytest.mark.parametrize(
    ("name", "env"),
    [
        ("openmpi", OMPIO),
        ("openmpi", ROMIO),
        ("mpich", {}),
        ("openmpi", OMPIO | {"IORIG_AGGREGATION_MODE": "always"}),
        ("openmpi", ROMIO | {"IORIG_AGGREGATION_LARGEST_GAP": 0}),
    ],
    ids=["ompio", "romio", "mpich", "always", "largest-gap-0"],
)
def test_no_byte_is_lost(request, tmp_path, name, env):
    done = request.getfixturevalue(name).run("other-writers", tmp_path / "data", ranks=4, env=env)
    assert done.stdout.splitlines()[:2] == NOTHING_LOST
    # Open MPI builds its ROMIO to finish a nonblocking write before the call returns.
    assert "no write was left pending" not in done.stdout or env.items() >= ROMIO.items()


@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_a_false_promise_loses_bytes_so_the_writers_do_meet(request, tmp_path, name):
    env = OMPIO | {"IORIG_AGGREGATION_SOLE_WRITER": 1}
    done = request.getfixturevalue(name).run("other-writers", tmp_path / "data", ranks=4, env=env)
    lost = re.findall(r"(\d+) bytes lost", done.stdout)
    assert [int(count) > 0 for count in lost] == [True, True]


@pytest.mark.cluster
def test_no_byte_is_lost_between_four_nodes(testbed, tmp_path):
    by_default, promised = bytes_lost_between_nodes(testbed, tmp_path, nodes=4)
    assert by_default == [0, 0]
    assert min(promised) > 0
