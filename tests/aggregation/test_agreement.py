"""The library gives the files and buffers that stock MPI-IO gives."""

import array
import re
import subprocess

import pytest

ROMIO = {"OMPI_MCA_io": "^ompio"}
OMPIO = {"OMPI_MCA_io": "ompio"}
ALWAYS = {"IORIG_AGGREGATION_MODE": "always", "IORIG_AGGREGATION_SUMMARY": "1"}


@pytest.mark.parametrize(
    ("name", "component", "stock", "ranks", "first", "cases"),
    [
        ("sanitized", OMPIO, "alone", 1, 0, 300),
        ("sanitized", OMPIO, "alone", 6, 1000, 90),
        ("openmpi", OMPIO, "ompio", 4, 2000, 120),
        ("openmpi", ROMIO, "romio", 4, 3000, 120),
        ("mpich", {}, "romio", 1, 4000, 150),
        ("mpich", {}, "romio", 2, 5000, 60),
    ],
    ids=["asan-1", "asan-6", "ompio", "romio", "mpich-1", "mpich-2"],
)
def test_random_cases(request, tmp_path, name, component, stock, ranks, first, cases):
    build = request.getfixturevalue(name)
    done = build.run("random-cases", tmp_path, first, cases, stock, ranks=ranks, env=component)
    assert f"{cases} cases agree" in done.stdout


@pytest.mark.parametrize(
    ("name", "component", "ranks"),
    [("sanitized", OMPIO, 6), ("openmpi", ROMIO, 2), ("mpich", {}, 2)],
    ids=["asan-ompio", "romio", "mpich"],
)
def test_pointers_errors_and_limits(request, tmp_path, name, component, ranks):
    done = request.getfixturevalue(name).run("behaviour", tmp_path, ranks=ranks, env=component)
    assert "passed without_mpi_file" in done.stdout
    complaint = "order is 'spiral'; set it to normal, ring, nd_shift or nd_rank_shift"
    assert done.stderr.count(complaint) == 1


@pytest.mark.parametrize("component", [OMPIO, ROMIO], ids=["ompio", "romio"])
def test_hdf5_and_pnetcdf_files_are_identical(openmpi, tmp_path, component):
    stock, ours = ([tmp_path / f"{arm}.h5", tmp_path / f"{arm}.nc"] for arm in ("stock", "ours"))
    openmpi.run("formats", *stock, ranks=3, env=component)
    settings = ALWAYS | {"LD_PRELOAD": openmpi.library, "IORIG_AGGREGATION_STRIPE_SIZE": "16k"}
    summary = openmpi.run("formats", *ours, ranks=3, env=component | settings).stderr
    for expected, found in zip(stock, ours, strict=True):
        assert found.read_bytes() == expected.read_bytes()
        assert int(re.search(rf"{found.name}: took (\d+)", summary)[1]) >= 4


@pytest.mark.parametrize("interface", ["INCLUDE", "MODULE", "F08"])
@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_fortran_callers(request, tmp_path, name, interface):
    build = request.getfixturevalue(name)
    program, path = tmp_path / "callers", tmp_path / "with blank"
    compiler = [f"mpifort.{name}", f"-D{interface}", "-w", "-fallow-argument-mismatch"]
    subprocess.run([*compiler, build.sources / "callers.F90", "-o", program], check=True)
    done = build.run(program, path, ranks=2, env=ALWAYS | {"LD_PRELOAD": build.library})
    assert f"{path}: took 4, passed on 0" in done.stderr
    assert array.array("i", path.read_bytes()).tolist() == list(range(1200))
