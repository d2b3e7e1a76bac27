import pytest
from msgspec.structs import replace
from results.samples import SampleRun, ior_text
from support import exported

from iorig.results.load import load_results

SIEVE = "IOR_HINT__MPI__romio_ds_write=disable"
NODES = "IOR_HINT__MPI__cb_nodes=2"
ROMIO = "OMPI_MCA_io=^ompio"
LISTED = "key = cb_nodes       value = 1   \nkey = romio_ds_write     value = disable  \n"


def launched(path, command, *, calls="MPIIO -V", listed="", mpi="Open MPI 4.1.4", **more):
    api, *flags = calls.split()
    run = SampleRun(path, filesystem=more.get("filesystem", "ext4"))
    manifest, plan = run.directory.manifest(), run.directory.plan()
    stack = replace(manifest.stack, versions={"mpi": mpi}, environment=more.get("environment", {}))
    configurations = plan.points[0].configurations
    configurations[0] = replace(configurations[0], command=f"{command} ior")
    run.directory.save(replace(manifest, stack=stack), plan)
    text = ior_text(api=api, flags=" ".join(flags), api_version=more.get("api_version", ""))
    text = text.replace("independent", "collective") if "-c" in flags else text
    run.launch(text.replace("\nwrite ", f"\n{listed}write ", 1))
    return load_results(run.directory).rows


@pytest.mark.parametrize(
    ("command", "circumstances", "component", "flagged"),
    [
        ("", {}, "", ""),
        (SIEVE, {}, "", "write"),
        ("", {"environment": {"IOR_HINT__MPI__romio_ds_read": "enable"}}, "", "read"),
        ("IOR_HINT__MPI__romio_ds_write=", {}, "", ""),
        (SIEVE, {"filesystem": "lustre"}, "", ""),
        (SIEVE, {"mpi": "Version: 4.0.2"}, "", ""),
        (f"{SIEVE} OMPI_MCA_io=ompio", {"filesystem": "lustre"}, "ompio", "write"),
        (f"{SIEVE} OMPI_MCA_io=ompio", {"mpi": "MPICH", "listed": LISTED}, "romio", ""),
        (f"{SIEVE} ROMIO_PRINT_HINTS=1", {}, "ompio", "write"),
        (f"{SIEVE} {ROMIO}", {}, "romio", ""),
        (f"{SIEVE} mpirun --mca io romio321", {}, "romio", ""),
        (SIEVE, {"listed": LISTED}, "romio", ""),
        (SIEVE.replace("disable", "disabel"), {"listed": LISTED}, "romio", "write"),
        ("IOR_HINT__MPI__bogus=1", {"listed": LISTED}, "romio", "write read"),
        (NODES, {"calls": "MPIIO -c", "listed": LISTED}, "romio", "write read"),
        (f"{NODES} OMPI_MCA_io=ompio", {"calls": "MPIIO -c"}, "ompio", ""),
        (f"{NODES} {ROMIO}", {}, "romio", "write read"),
        (f"{SIEVE} {ROMIO}", {"calls": "MPIIO -c"}, "romio", "write"),
        (f"{SIEVE} {ROMIO}", {"calls": "MPIIO -V -F"}, "romio", "write"),
        (f"{SIEVE} {ROMIO}", {"calls": "HDF5"}, "romio", "write"),
        (f"{SIEVE} {ROMIO}", {"calls": "HDF5 -c"}, "romio", ""),
        (f"{SIEVE} {ROMIO}", {"calls": "NCMPI -c"}, "romio", "write"),
        ("IOR_HINT__MPI__nc_var_align_size=1", {"calls": "NCMPI", "listed": LISTED}, "romio", ""),
        (f"IOR_HINT__MPI__striping_factor=4 {ROMIO}", {"calls": "POSIX"}, "", "write read"),
        (ROMIO, {"calls": "MASTER", "api_version": "POSIX"}, "", ""),
        (ROMIO, {"calls": "MASTER", "api_version": "HDF5 1.10.8 (Parallel)"}, "romio", ""),
    ],
)
def test_the_component_and_the_hints_it_cannot_have_used(
    tmp_path, command, circumstances, component, flagged
):
    rows = launched(tmp_path, command, **circumstances)
    assert [row.mpi_io for row in rows] == [component] * 2
    assert [row.access for row in rows if "ineffective-hint" in row.flags] == flagged.split()


def test_a_known_component_is_the_last_column(tmp_path):
    launched(tmp_path, ROMIO)
    assert list(exported(tmp_path)[0].items())[-1] == ("mpi_io", "romio")
