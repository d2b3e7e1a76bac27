import pytest
from msgspec.structs import replace
from results.samples import FLAGS, SampleRun, ior_text, is_valid
from support import exported

from iorig.model.outcome import Layout
from iorig.tools.runs import read_results

SIEVE = "IOR_HINT__MPI__romio_ds_write=disable"
NODES = "IOR_HINT__MPI__cb_nodes=2"
ROMIO = "OMPI_MCA_io=^ompio"
LISTED = "key = cb_nodes       value = 1   \nkey = romio_ds_write     value = disable  \n"
FOUR_STRIPES = "IOR_HINT__MPI__striping_factor=4"
OPEN_MPI_5 = "Open MPI 5.0.7"


def on_lustre(stripes):
    layout = Layout(file="data", stripe_count=stripes, stripe_bytes=2**20, targets=[])
    return {"filesystem": "lustre", "layouts": [layout]}


def launched(path, command, *, calls="MPIIO -V", listed="", mpi="Open MPI 4.1.4", **more):
    api, *flags = calls.split()
    run = SampleRun(path, arms=more.get("arms", "a"), filesystem=more.get("filesystem", "ext4"))
    manifest, plan = run.directory.manifest(), run.directory.plan()
    stack = replace(manifest.stack, versions={"mpi": mpi}, environment=more.get("environment", {}))
    configurations = plan.points[0].configurations
    configurations[0] = replace(configurations[0], command=f"{command} ior")
    run.directory.save(replace(manifest, stack=stack), plan)
    text = ior_text(api=api, flags=" ".join(flags), api_version=more.get("api_version", ""))
    text = text.replace("independent", "collective") if "-c" in flags else text
    run.launch(text.replace("\nwrite ", f"\n{listed}write ", 1), layouts=more.get("layouts", []))
    return read_results(run.directory).measurements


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
    assert [row.facts["mpi_io"] for row in rows] == [component] * 2
    assert [row.operation for row in rows if "ineffective-hint" in row.flags] == flagged.split()


def test_a_known_component_keeps_its_place_among_the_columns(tmp_path):
    launched(tmp_path, ROMIO)
    assert list(exported(tmp_path)[0].items())[21] == ("mpi_io", "romio")


@pytest.mark.parametrize(
    ("command", "circumstances", "excluded_by"),
    [
        ("OMPI_MCA_io=ompio", {"mpi": "Version: 4.0.2"}, "wrong-mpi-io"),
        ("OMPI_MCA_io=ompio", {"listed": LISTED}, "wrong-mpi-io"),
        (ROMIO, {"mpi": "Version: 4.0.2"}, ""),
        ("", {"mpi": "Version: 4.0.2", "environment": {"OMPI_MCA_io": "ompio"}}, ""),
        (f"{ROMIO} --hint 'cb_config_list=*:4'", {}, ""),
        (f"{ROMIO} --hint 'cb_config_list=*:4'", {"mpi": OPEN_MPI_5}, "refused-hint"),
        (f"{SIEVE} {ROMIO} bash wrapper.sh", {"mpi": OPEN_MPI_5}, ""),
        (f"{SIEVE} OMPI_MCA_io=ompio", {}, "refused-hint"),
        (NODES, {"listed": LISTED}, "refused-hint"),
        (SIEVE, {"listed": LISTED, "calls": "MPIIO"}, ""),
        (SIEVE, {"calls": "POSIX"}, ""),
        ("", {"environment": {"IOR_HINT__MPI__cb_nodes": "2"}, "listed": LISTED}, ""),
        (
            "IOR_HINT__MPI__bogus=1",
            {"mpi": OPEN_MPI_5, "listed": "key = bogus value = 1\n"},
            "refused-hint",
        ),
        (FOUR_STRIPES, {}, "refused-hint"),
        (FOUR_STRIPES, {"listed": "key = striping_factor value = 4\n"}, "refused-hint"),
        (FOUR_STRIPES, on_lustre(1), "refused-hint"),
        (FOUR_STRIPES, on_lustre(4), ""),
        ("IOR_HINT__MPI__striping_unit=4194304", on_lustre(4), "refused-hint"),
        ("IOR_HINT__MPI__striping_unit=1048576", on_lustre(4), ""),
    ],
)
def test_an_arm_that_did_not_run_as_labelled_is_excluded(
    tmp_path, command, circumstances, excluded_by
):
    write, _ = launched(tmp_path, command, arms="ab", **circumstances)
    assert [code for code in write.flags if FLAGS[code].excludes] == [
        *excluded_by.split(),
        "unpaired",
    ]


def test_a_hint_that_all_arms_share_is_flagged_but_excludes_none(tmp_path):
    rows = launched(tmp_path, FOUR_STRIPES)
    assert ["ineffective-hint" in row.flags and is_valid(row) for row in rows] == [True, True]
