"""Other builds of native/: strict and sanitised, and against a shared PDI library."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import CHECKOUT

NATIVE = CHECKOUT / "native"
OPTIONAL = ("HDF5", "PNETCDF", "ADIOS2")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(folder, targets, *settings):
    run("cmake", "-S", NATIVE, "-B", folder, "-DIORIG_WERROR=ON", *settings)
    run("cmake", "--build", folder, "--parallel", "2", "--target", *targets)
    return folder


@pytest.fixture(scope="module")
def sanitised(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("sanitised"),
        ["iorig-bench", "test-standin"],
        "-DCMAKE_BUILD_TYPE=Debug",
        *(f"-DIORIG_{name}=ON" for name in ("SANITIZE", "TESTS", "HDF5", "PNETCDF")),
        "-DIORIG_PDI=OFF",
    )


def test_the_c_tests_pass_under_the_sanitisers(sanitised):
    report = run("ctest", "--test-dir", sanitised, "-R", "^standin", "--output-on-failure")
    cases = (Path(__file__).parent / "test_standin.c").read_text().count("  CASE(")
    assert f"0 tests failed out of {cases + 1}" in report


def test_the_engine_is_clean_under_the_sanitisers(engine, sanitised, tmp_path):
    engine.program = sanitised / "iorig-bench"
    (tmp_path / "hints").write_text("IOR_HINT__MPI__cb_nodes=1\n")
    for flags in (
        "-a POSIX -z -D 100",
        "-a PDI -R -F -C -e -i 2",
        f"-a PDI -Y --pdi.init=once --pdi.config={CHECKOUT / 'recipes' / 'pdi-spec.yml'}",
        f"-a PDI -R -l o --pdi.config={CHECKOUT / 'recipes' / 'pdi-hdf5.yml'}",
        f"-a PDI -F --pdi.init=open --pdi.config={CHECKOUT / 'recipes' / 'pdi-hdf5.yml'}",
        "-a H5REOPEN -R",
        "-a MPIIO -R -V -c -H -U hints",
        "-a HDF5 -R -c -H",
        "-a NCMPI -R -H",
        *["-a ADIOS2 -R -Y --adios2.parameters=StatsLevel=0"] * ("ADIOS2" in engine("-h").stdout),
        "-a MASTER -R -e",
        "-a MASTER -R --master.api=HDF5",
    ):
        # MPI leaks, so only allocations made by our own code count.
        done = engine(f"-t 40 -b 120 -s 2 -w -W -r {flags}", tasks=2, LSAN_OPTIONS="exitcode=0")
        assert "Finished" in done.stdout
        assert not re.search(r"ERROR: AddressSanitizer|runtime error", done.stderr), done.stderr
        assert not re.search(rf"#1 .* {re.escape(str(NATIVE))}/", done.stderr), done.stderr


def test_a_shared_pdi_is_found_and_optional_libraries_can_be_left_out(engine, tmp_path):
    prefix, standin = tmp_path / "prefix", NATIVE / "pdi-standin"
    shutil.copytree(standin / "include", prefix / "include")
    (prefix / "lib").mkdir()
    shared = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{prefix}/include"]
    mock = tmp_path / "mock.o"
    run("cc", "-c", "-fPIC", "-o", mock, Path(__file__).parent / "probes" / "mock_version.c")
    store = [path for path in standin.glob("*.c") if path.stem not in ("paraconf", "decl_hdf5")]
    run(*shared, "-DPDI_version=replaced", *store, mock, "-lyaml", "-o", prefix / "lib/libpdi.so")
    run(*shared, standin / "paraconf.c", "-lyaml", "-o", prefix / "lib/libparaconf.so")

    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", *(f"-DIORIG_{name}=OFF" for name in OPTIONAL)]
    engine.program = build(tmp_path / "build", ["iorig-bench"], *settings) / "iorig-bench"
    text = engine("-h").stdout
    assert "[POSIX|MPIIO|PDI|MASTER]" in text
    assert "(runtime: PDI 9.8.7)" in text
    assert "apiVersion          : PDI 9.8.7\n" in engine("-a PDI -w -W").stdout
    assert "compiled in" in engine("-a MASTER --master.api=HDF5", status=2).stderr


def test_a_library_that_is_demanded_must_be_there(tmp_path):
    command = ["cmake", "-S", NATIVE, "-B", tmp_path, "-DIORIG_PDI=ON", "-DPDI_LIBRARY=OFF"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "there is no PDI" in done.stderr


@pytest.mark.parametrize("name", ["PDI", "MASTER", "ADIOS2", "H5REOPEN"])
def test_the_backends_compile_in_iors_dialect(name, sanitised):
    folders = [f"-I{NATIVE / folder}" for folder in ("bench", "pdi-standin/include")]
    if name == "ADIOS2":
        cache = (sanitised / "CMakeCache.txt").read_text()
        found = re.findall(r"^ADIOS2_(?:CONFIG|INCLUDE)_DIR:PATH=(/.*)", cache, re.MULTILINE)
        if len(found) != 2:
            pytest.skip("there is no ADIOS2: run `make adios2`")
        folders += [f"-isystem{folder}" for folder in found]
    if name == "H5REOPEN":
        # Spack's recipe of IOR asks for the interface of HDF5 1.6.
        folders += ["-DH5_USE_16_API", *run("pkg-config", "--cflags", "hdf5-openmpi").split()]
    flags = ["-std=c99", "-D_XOPEN_SOURCE=700", "-Wall", "-Wpedantic", "-Werror", "-fsyntax-only"]
    assert not run("mpicc", *flags, *folders, NATIVE / "ior-backends" / f"aiori-{name}.c")
