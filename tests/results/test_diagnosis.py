import pytest
from results.samples import ior_text

from iorig.programs.ior.diagnosis import failure_reason

CUT_SHORT = ior_text(flags="--posix.odirect").partition("\nwrite ")[0] + "\n"
ABORT = "MPI_ABORT was invoked on rank 0 in communicator MPI_COMM_WORLD\nwith errorcode -1.\n"


@pytest.mark.parametrize(
    "stderr", ["", "WARNING: There was an error initializing a device", "lua: command not found"]
)
def test_results_and_exit_0_are_a_success(stderr):
    assert failure_reason(ior_text() + ior_text(), stderr, 0) == ""


@pytest.mark.parametrize(
    ("stdout", "stderr", "exit_code", "expected"),
    [
        (ior_text() + "WARNING: incorrect data on read (128 errors found).", "", 0, "differed"),
        ("", "", 0, "exited with 0, but did not print IOR's results"),
        (ior_text() + CUT_SHORT, "", 0, "did not print IOR's results"),
        (ior_text() + "ior ERROR: close() failed", "", 0, "close() failed"),
        (ior_text(), "", 3, "exited with 3"),
        (CUT_SHORT, "", -9, "ended by SIGKILL"),
        (CUT_SHORT, "", 139, "ended by SIGSEGV"),
        (
            CUT_SHORT,
            "H5FD_lock(): unable to lock file, errno = 38",
            1,
            "HDF5_USE_FILE_LOCKING=FALSE",
        ),
        (CUT_SHORT, "File locking failed in ADIOI_Set_lock64", 1, "romio_ds_write=disable"),
        (CUT_SHORT + "errno 28, No space left on device", ABORT, 255, "another --scratch"),
        (CUT_SHORT, "write: Disk quota exceeded", 1, "quota is used up"),
        ("", "bash: line 1: mpirun: command not found", 127, "mpirun: command not found. Install"),
        ("", "ior: error while loading shared libraries: libpdi.so.1", 127, "libpdi.so.1. Load"),
        ("", "There are not enough slots available in the system", 1, "Lower taskspernode"),
        ("", "mpirun was unable to launch the specified application as", 132, "its whole path"),
        ("", "error: Detected 1 oom-kill event(s)", 137, "out of memory"),
        (CUT_SHORT + "ior ERROR: write failed, Invalid argument", ABORT, 255, "Direct I/O needs"),
        (CUT_SHORT + "ior ERROR: bad \x1b[2J size", ABORT, 255, "255: ior ERROR: bad"),
        ("", "error " + "x" * 10_000, 1, "exited with 1: error xxx"),
    ],
    ids=range(19),
)
def test_a_failure_has_one_line_of_cause_and_cure(stdout, stderr, exit_code, expected):
    reason = failure_reason(stdout, stderr, exit_code)
    assert expected in reason
    assert reason.isprintable()
    assert len(reason) < 400
