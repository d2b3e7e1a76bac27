"""The text of a log gives what the log gives."""

import os
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from simulated_logs import Job
from support import iorig_json

from iorig.model.errors import InputError
from iorig.tools.replay import container
from iorig.tools.replay.inference import infer
from iorig.tools.replay.reading import read_log

SAMPLE = Path(__file__).with_name("darshan-parser-output.txt")
MIB, GIB = 2**20, 2**30


def printed(log, folder):
    container.check(log).write_standard_copy(folder / "copy.darshan")
    script = Path(__file__).with_name("print_records.py")
    with (folder / "log.txt").open("w") as text:
        subprocess.run([sys.executable, script, folder / "copy.darshan"], stdout=text, check=True)
    return folder / "log.txt"


def assert_same_records(text, binary):
    def fields(record):
        values = msgspec.to_builtins(record)
        for direction in ("write", "read"):
            values |= {f"{direction} {name}": v for name, v in values.pop(direction).items()}
        return values

    assert (text.tasks, text.executable) == (binary.tasks, binary.executable)
    assert sorted(text.partial_modules) == sorted(binary.partial_modules)
    assert text.names.items() <= binary.names.items()
    ours, theirs = (sorted(log.records, key=lambda each: each.module) for log in (text, binary))
    for own, other in zip(map(fields, ours), map(fields, theirs), strict=True):
        # The text has six decimals.
        assert own == {k: float(f"{v:f}") if isinstance(v, float) else v for k, v in other.items()}


@pytest.mark.parametrize(
    "name",
    [
        "app-imbalanced-partial",
        "io500-oversized-header",
        "ior-hdf5-dxt",
        "ior-mpiio-fpp-5-iterations",
        "ior-pnetcdf",
        "ior-posix-fpp-write",
        "ior-posix-shared",
        "mpi-io-test-big-endian",
        "no-modules",
    ],
)
def test_the_text_of_a_published_log_has_its_records(logs, tmp_path, name):
    log = logs / f"{name}.darshan"
    assert_same_records(read_log(printed(log, tmp_path)), read_log(log))


def test_a_dataset_finds_its_file_by_name_where_no_id_is_printed(tmp_path):
    job = Job(2).add("H5F", "/my out.h5").add("H5D", "/my out.h5:/a:b", writes={MIB: 8})
    log = job.add("DFS", "/pool", writes={MIB: 2}).write(tmp_path / "log")
    text = printed(log, tmp_path)
    shorter, removed = re.subn(r"H5D\t.*_FILE_REC_ID.*\n", "", text.read_text())
    text.write_text(shorter)
    assert removed == 1
    assert_same_records(read_log(text), read_log(log))


def test_the_text_needs_no_pydarshan(tmp_path):
    (tmp_path / "darshan.py").write_text("raise ImportError")
    found = iorig_json("replay", SAMPLE, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    expected = {"api": "POSIX", "tasks": 4, "file_per_process": False, "collective": False}
    expected |= {"transfer_bytes": MIB, "write_bytes": GIB, "read_bytes": 0, "warnings": []}
    assert {key: found[key] for key in expected} == expected
    assert found["phases"][0]["write_s"] == 4


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.expandtabs().rstrip(),
        lambda text: f"$ darshan-parser --all log\n{text}total_POSIX_OPENS: 4\n$ exit\n",
        lambda text: re.sub("(?m)^", "    ", text),
    ],
    ids=["windows", "pasted", "session", "indented"],
)
def test_the_text_as_people_pass_it_on_gives_the_same(tmp_path, saved):
    (tmp_path / "log.txt").write_bytes(saved(SAMPLE.read_text()).encode())
    assert read_log(tmp_path / "log.txt") == read_log(SAMPLE)


STOPPED = "# MPI-IO module: 90 bytes (compressed), ver=3\n# MPI-IO module data\n"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text + text, ":105: a second log begins"),
        (lambda text: text.replace("version: 3.41", "version: 2.06"), "only Darshan 3"),
        (lambda text: text + STOPPED, "lacks the records of MPI-IO.*--show-incomplete"),
        (lambda text: re.sub(r"(?m)^POSIX\t\S+\t\S+\t", "total_", text), "only totals"),
        (lambda text: re.sub(".*BYTES_WRITTEN.*\n", "", text), "lacks the counter BYTES_WRITTEN"),
        (lambda text: text.replace("16.000000", "16,000000"), r":\d+: .*16,000000.* is not"),
        (lambda text: text.replace("\t1024\t", f"\t{'9' * 400}\t"), "was changed"),
        (lambda text: text.replace("POSIX\t-1", "POSIX\t4"), "rank 4, in a job of 4"),
        (lambda text: text.replace("nprocs: 4", "nprocs: 0"), "nprocs"),
    ],
    ids=range(9),
)
def test_a_text_that_is_not_whole_is_refused(tmp_path, spoil, message):
    (tmp_path / "log.txt").write_text(spoil(SAMPLE.read_text()))
    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "log.txt")


def test_a_text_cut_before_its_last_value_is_never_replayed(tmp_path):
    whole = SAMPLE.read_text()
    for length in range(1, whole.rindex("0.000000"), 17):
        (tmp_path / "log.txt").write_text(whole[:length])
        with pytest.raises(InputError):
            infer(read_log(tmp_path / "log.txt"))
