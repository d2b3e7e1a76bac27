"""What the engine leaves on disk, seen by independent readers."""

import re
import struct
import subprocess

import pytest
from ior_pattern import pattern

# An odd number of transfers in a block, and of words in a transfer.
SHAPE = "-t 40 -b 120 -s 2 -G 77 -l o"
CHECKED = f"{SHAPE} -w -W -r -R -k"
SIZES = (77, 40, 120, 2)
ROMIO = {"OMPI_MCA_io": "^ompio"}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "flags",
    [
        "-a POSIX",
        "-a PDI",
        "-a PDI --pdi.init=once -C -g -i 2",
        "-a MPIIO",
        "-a MPIIO -c -e",
        "-a MPIIO -V -Y",
        "-a MPIIO -V -c -C",
        "-a MASTER -C",
        "-a MASTER --master.api=MPIIO -e",
    ],
)
def test_a_shared_file_holds_iors_bytes(engine, nodes_of, tmp_path, flags):
    assert "WARNING" not in engine(f"{CHECKED} {flags}", tasks=3, under=nodes_of(1)).stdout
    (tmp_path / "expected").write_bytes(pattern(range(3), *SIZES))
    output_of("cmp", tmp_path / "expected", tmp_path / "data")


@pytest.mark.parametrize("flag", ["", "-l t", "-l timestamp", "-l offset", "-l=o"])
def test_only_l_offset_puts_the_file_offset_in_the_data(engine, tmp_path, flag):
    engine(CHECKED.replace("-l o", flag))
    expected = pattern([0], *SIZES, offsets=flag in ("-l offset", "-l=o"))
    assert (tmp_path / "data").read_bytes() == expected


@pytest.mark.parametrize("flags", ["-V", "-c"])
def test_romio_writes_the_same_bytes(engine, tmp_path, flags):
    engine(f"{CHECKED} -a MPIIO {flags}", tasks=3, **ROMIO)
    assert (tmp_path / "data").read_bytes() == pattern(range(3), *SIZES)


@pytest.mark.parametrize("flags", ["-a POSIX", "-a PDI", "-a MPIIO -V"])
def test_a_file_per_process_is_named_after_its_rank(engine, nodes_of, tmp_path, flags):
    engine(f"{CHECKED} -F -C {flags}", tasks=2, under=nodes_of(1))
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert files == {f"data.{rank:08d}": pattern([rank], *SIZES) for rank in range(2)}


@pytest.mark.parametrize(
    ("flags", "name", "ranks"),
    [
        ("-a HDF5", "data", [0, 1, 2]),
        ("-a HDF5 -c -C", "data", [0, 1, 2]),
        ("-a HDF5 -F", "data.00000002", [2]),
        ("-a MASTER --master.api=HDF5 -C", "data", [0, 1, 2]),
    ],
)
def test_hdf5_has_a_dataset_per_segment(engine, nodes_of, tmp_path, flags, name, ranks):
    assert "WARNING" not in engine(f"{CHECKED} {flags}", tasks=3, under=nodes_of(1)).stdout
    header = output_of("h5dump", "-H", tmp_path / name)
    assert re.findall(r'DATASET "(.*)"', header) == ["Dataset-0000.0000", "Dataset-0000.0001"]
    assert header.count("H5T_STD_I64") == 2
    datasets = ["-d", "Dataset-0000.0000", "-d", "Dataset-0000.0001"]
    output_of("h5dump", *datasets, "-b", "-o", tmp_path / "raw", tmp_path / name)
    assert (tmp_path / "raw").read_bytes() == pattern(ranks, *SIZES)


@pytest.mark.parametrize(
    ("flags", "records", "transfers"),
    [("-a NCMPI", 6, 3), ("-a NCMPI -c -C", 6, 3), ("-a MASTER --master.api=NCMPI", 2, 9)],
)
def test_netcdf_has_one_variable_of_bytes(engine, nodes_of, tmp_path, flags, records, transfers):
    assert "WARNING" not in engine(f"{CHECKED} {flags}", tasks=3, under=nodes_of(1)).stdout
    header, values = output_of("ncmpidump", tmp_path / "data").split("data_var =")
    assert f"segments_times_np = UNLIMITED ; // ({records} currently)" in header
    assert f"number_of_transfers = {transfers} ;" in header
    assert "byte data_var(segments_times_np, number_of_transfers, transfer_size)" in header
    numbers = [int(number) for number in re.findall(r"-?\d+", values)]
    assert bytes(number % 256 for number in numbers) == pattern(range(3), *SIZES)


@pytest.mark.parametrize("api", ["POSIX", "PDI", "MPIIO", "HDF5", "NCMPI", "MASTER"])
def test_a_later_run_finds_one_changed_word(engine, tmp_path, api):
    engine(f"-a {api} {SHAPE} -w -k", tasks=2)
    stamp, content = struct.pack("=Q", 1 << 32 | 77), (tmp_path / "data").read_bytes()
    (tmp_path / "data").write_bytes(content.replace(stamp, b"whatever", 1))
    output = engine(f"-a {api} {SHAPE} -r -R", tasks=2, status=1).stdout
    assert "WARNING: incorrect data on read (1 errors found).\n" in output
    assert "Used Time Stamp 77 (0x4d) for Data Signature\n" in output
    assert not list(tmp_path.iterdir())


def test_256_wrong_words_do_not_wrap_the_exit_status_to_zero(engine):
    engine("-t 4k -b 4k -G 1 -w -k")
    output = engine("-t 4k -b 4k -G 2 -W", status=1).stdout
    assert "WARNING: incorrect data on write (256 errors found)." in output


@pytest.mark.parametrize(("flag", "size"), [("", 240), ("-E", 1000)])
def test_an_existing_file_is_replaced_unless_asked(engine, tmp_path, flag, size):
    (tmp_path / "data").write_bytes(bytes(1000))
    output = engine(f"{SHAPE} -w -k {flag}").stdout
    assert (tmp_path / "data").stat().st_size == size
    assert ("WARNING: Stat() of aggregate file size      = 1000." in output) == bool(flag)


@pytest.mark.parametrize("name", ["x", "é $x;.dat"])
def test_odd_file_names_work(engine, tmp_path, name):
    engine(f"-a MPIIO {SHAPE} -k -o '{name}'")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("flags", ["-a PDI -C", "-a PDI -F -z", "-a HDF5", "-a MPIIO -c"])
def test_a_deadline_ends_the_write_and_bounds_the_read(engine, nodes_of, flags):
    # Each write takes at least 5 ms, so that 1,000 cannot finish in time on any machine.
    slow = "strace -qq -o /dev/null -e inject=write,pwrite64,pwritev:delay_exit=5000"
    output = engine(
        f"-t 8 -b 8 -s 1000 -D 1 -w -W -r {flags}",
        tasks=3,
        under=[*slow.split(), *nodes_of(1)],
        **ROMIO,
    ).stdout
    assert "stonewallingTime    : 1\n" in output
    assert ("maybe caused by deadlineForStonewalling" in output) == ("HDF5" not in flags)
    summary = output.split("Summary of all tests:")[1].splitlines()[2].split()
    assert 0 < float(summary[7]) * float(summary[9]) < 3 * 250
