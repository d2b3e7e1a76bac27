"""Ranks that each have a user namespace of their own, as under Apptainer without setuid."""

import os
import subprocess

import pytest

# Large enough for UCX to read it straight from the sender's memory, if it thinks that it may.
BROADCAST = """
import ctypes, os
mpi = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL)
world, byte, rank = mpi.ompi_mpi_comm_world, mpi.ompi_mpi_byte, ctypes.c_int()
mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
data = ctypes.create_string_buffer(b"x" * 2**22 if rank.value == 0 else b"", 2**22)
mpi.MPI_Bcast(data, 2**22, byte, 0, world)
# In one write, so that the other rank's cannot come between the number and its space.
os.write(1, b"%d " % data.raw.count(b"x"))
mpi.MPI_Finalize()
"""
UNDER_UCX = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ucx",
    # Open MPI leaves UCX aside on a machine without InfiniBand.
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
}


def broadcast(image, **variables):
    ranks = ["mpirun", "--oversubscribe", "-n", "2", "apptainer", "exec", "--userns", image]
    return subprocess.run(
        [*ranks, "python3", "-c", BROADCAST],
        env=os.environ | UNDER_UCX | variables,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("transports", ["all", "^tcp"], ids=["default", "as site init sets it"])
def test_a_large_message_passes_under_ucx(image, transports):
    done = broadcast(image, UCX_TLS=transports)
    assert (done.returncode, done.stdout.split()) == (0, [str(2**22)] * 2), done.stderr


def test_with_cma_it_would_abort(image):
    done = broadcast(image, UCX_TLS="all", APPTAINERENV_UCX_MODULES="all")
    assert done.returncode != 0
    assert "process_vm_readv" in done.stdout + done.stderr
