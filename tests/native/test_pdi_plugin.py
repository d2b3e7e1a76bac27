"""A specification that does the I/O itself, and the HDF5 backend that reopens as it does."""

import re
import subprocess

import pytest
from ior_pattern import pattern
from support import CHECKOUT

OURS = (CHECKOUT / "recipes" / "pdi-hdf5.yml").read_text()
PLUGIN = "-a PDI --pdi.config=spec.yml"
SIZES = "-t 32 -b 128"
START = "start: [$offset / 8]"


def edited(*pairs):
    text = OURS
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.fixture
def specify(tmp_path):
    write = (tmp_path / "spec.yml").write_text
    write(OURS)
    return write


def h5dump(*arguments):
    return subprocess.check_output(["h5dump", *arguments], text=True)


def described(path):
    """Every name, type, shape and value, without the first line, which names the file."""
    return h5dump(path).split("\n", 1)[1]


def data_of(path, dataset="Dataset-0000.0000"):
    raw = path.with_name("raw")
    h5dump("-d", dataset, "-b", "NATIVE", "-o", raw, path)
    return raw.read_bytes()


@pytest.mark.parametrize(
    ("layout", "files"), [("-c", [""]), ("-F", [".00000000", ".00000001"])], ids=["shared", "own"]
)
def test_both_write_the_files_of_the_hdf5_backend(engine, specify, tmp_path, layout, files):
    arms = {"hdf5": "-a HDF5", "reopen": "-a H5REOPEN", "pdi": PLUGIN}
    for name, flags in arms.items():
        done = engine(f"{flags} {SIZES} {layout} -w -r -R -l o -G 7 -i 2 -k -o {name}", tasks=2)
        assert "WARNING" not in done.stdout
        assert "warning" not in done.stdout
    for suffix in files:
        hdf5, reopen, pdi = (described(tmp_path / f"{name}{suffix}") for name in arms)
        assert "H5T_STD_I64LE" in hdf5
        assert hdf5 == reopen == pdi


@pytest.mark.parametrize("api", [PLUGIN, "-a H5REOPEN"])
def test_segments_lie_in_one_dataset_as_in_a_plain_file(engine, specify, tmp_path, api):
    engine(f"{api} {SIZES} -s 3 -w -l o -G 7 -k", tasks=2)
    assert data_of(tmp_path / "data") == pattern([0, 1], 7, 32, 128, 3)


def test_pdi_reads_what_the_hdf5_backend_wrote(engine, specify):
    engine(f"-a HDF5 {SIZES} -w -l o -G 7 -k")
    engine(f"{PLUGIN} {SIZES} -r -R -l o -G 7")


@pytest.mark.parametrize("init", ["open", "once"])
def test_a_task_reads_the_file_of_another(engine, specify, nodes_of, init):
    flags = f"{PLUGIN} {SIZES} -F -C -w -r -R -i 2 --pdi.init={init}"
    engine(flags, tasks=2, under=nodes_of(1))


@pytest.mark.parametrize("api", [PLUGIN, "-a H5REOPEN"])
def test_each_transfer_opens_the_file_and_a_read_only_reads(engine, specify, api):
    engine(f"{api} {SIZES} -F -w -k")
    (calls,) = engine.trace(f"{api} {SIZES} -F -r -k")
    assert len([call for call in calls if re.match(r"openat\(.*O_RDONLY", call)]) == 4
    assert not [call for call in calls if "O_RDWR" in call or "pwrite" in call]


@pytest.mark.parametrize("name", ["2-1", "a b: #c'\"{", "é"])
def test_any_name_reaches_the_plugin_as_it_is(engine, specify, tmp_path, name):
    quoted = name.replace('"', '\\"')
    engine(f'{PLUGIN} {SIZES} -F -w -G 7 -l o -k -o "{quoted}"')
    assert data_of(tmp_path / f"{name}.00000000") == pattern([0], 7, 32, 128, 1)


def test_a_users_specification_may_store_the_data_in_its_own_way(engine, specify, tmp_path):
    as_bytes = edited("Dataset-0000.0000", "field", "subtype: int64", "subtype: char", " / 8", "")
    specify("\ufeff" + as_bytes.replace("\n", "\r\n"))
    engine(f"{PLUGIN} {SIZES} -w -r -l o -G 7 -k")
    assert data_of(tmp_path / "data", "field") == pattern([0], 7, 32, 128, 1)


WRONG = {
    "never writes": (("$access = 0", "0"), "left no file"),
    "condition cannot be evaluated": (("$access = 0", "$step = 0"), "left no file"),
    "another file": (("${path}", "${path}.h5"), "left no file"),
    "skips a transfer": (("$access = 0", "$access = 0 & ($offset = 64) = 0"), "at offset 64"),
    "all to one place": ((START, "start: [0]"), "at offset 32"),
    "two halves overlap": ((START, "start: [$offset % 64 / 8]"), "at offset 64"),
    "half of the buffer": (("$ts / 8", "$ts / 16"), "at offset 16"),
    "never reads": (("$access > 0", "0"), "not read back"),
}


@pytest.mark.parametrize(("edit", "message"), WRONG.values(), ids=WRONG)
def test_a_write_that_went_wrong_gives_no_result(engine, specify, edit, message):
    specify(edited(*edit))
    done = engine(f"{PLUGIN} {SIZES} -w", status=1)
    assert message in done.stderr
    assert "\nwrite " not in done.stdout


@pytest.mark.parametrize(
    "edit",
    [(START, "start: [$offset % 128 / 8]"), ("int64, size: $file_size", "int32, size: $file_size")],
    ids=["ranks overwrite each other", "narrower type"],
)
def test_the_data_of_the_second_rank_must_be_right_too(engine, specify, edit):
    specify(edited(*edit))
    assert "not read back" in engine(f"{PLUGIN} {SIZES} -w", tasks=2, status=1).stderr


def test_an_old_file_with_the_same_data_is_no_proof(engine, specify):
    engine(f"{PLUGIN} {SIZES} -w -G 7 -k")
    specify(edited("$access = 0", "0"))
    assert "not read back" in engine(f"{PLUGIN} {SIZES} -w -G 7 -E", status=1).stderr


@pytest.mark.parametrize(
    ("edit", "offset"),
    [
        (("$access > 0", "0"), 0),
        (("$access > 0", "$offset < 96"), 96),
        (("$ts / 8", "$ts / 16"), 0),
    ],
)
def test_a_launch_that_only_reads_must_get_its_data(engine, specify, edit, offset):
    engine(f"{PLUGIN} {SIZES} -w -k")
    specify(edited(*edit))
    done = engine(f"{PLUGIN} {SIZES} -r", status=1)
    assert f"did not read the 32 bytes at offset {offset} " in done.stderr
    assert "\nread " not in done.stdout


def test_without_conditions_the_plugin_opens_the_file_for_both_items(engine, specify):
    specify(edited("when: $access = 0", "", "when: $access > 0", ""))
    assert engine(f"{PLUGIN} {SIZES} -F -w").stdout.count("not available to read") >= 4


def test_a_selection_needs_its_dataset_declared(engine, specify):
    specify(edited("      Dataset-0000.0000:", "      Dataset-.*:"))
    assert "under `datasets'" in engine(f"{PLUGIN} {SIZES} -w", status=1).stderr


REFUSED = {
    "`on_event' in decl_hdf5": ("    datasets:", "    on_event: transfer\n    datasets:"),
    "`mpio' in decl_hdf5": ("when: $access = 0", "mpio: INDEPENDENT"),
    "`memory_selection' in decl_hdf5": ("dataset_selection", "memory_selection"),
    "not `stride'": (START, "stride: [2]"),
    "`$MPI_COMM_WORLD' in decl_hdf5": ("$communicator", "$MPI_COMM_WORLD"),
    "`step$offset' in decl_hdf5": ("dataset: Dataset-0000.0000", "dataset: step$offset"),
    "`transtype' in mpi": ("  mpi:", "  mpi: {transtype: {a: b}}"),
    "needs the plugin mpi": ("  mpi:\n", ""),
    "the file ${path}": ("file: ${path}", "file: fixed.h5"),
}


@pytest.mark.parametrize(("message", "edit"), REFUSED.items(), ids=range(len(REFUSED)))
def test_what_cannot_work_is_refused_by_name_before_any_io(engine, specify, message, edit):
    specify(edited(*edit))
    assert message in engine(f"{PLUGIN} {SIZES}", status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (f"{PLUGIN} --pdi.odirect", "drop --pdi.odirect"),
        (f"{PLUGIN} -o 'cost$x'", "choose another with -o"),
        (f"{PLUGIN} -D 5", "add -c"),
        ("-a H5REOPEN -z", "drop -z"),
    ],
)
def test_flags_that_cannot_be_honoured_are_refused(engine, specify, flags, message):
    assert message in engine(f"{SIZES} {flags}", status=2).stderr


def test_a_sync_is_dropped_with_a_warning_as_for_hdf5(engine, specify):
    assert "WARNING: fsync() not supported" in engine(f"{PLUGIN} {SIZES} -w -e").stdout
