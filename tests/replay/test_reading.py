import bz2
import gzip
import os
import struct
import sys

import pytest
from simulated_logs import HEADER_BYTES, Job
from support import iorig

from iorig.model.errors import InputError
from iorig.tools.replay.reading import read_log


@pytest.fixture
def job():
    return Job(4).add("POSIX", "/data", writes={4096: 400}).add("STDIO", "<STDOUT>", 0, {10: 3})


@pytest.fixture
def log(job, tmp_path):
    return job.write(tmp_path / "job.darshan")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda whole: b"", "is empty"),
        (lambda whole: bytes(HEADER_BYTES) + whole[HEADER_BYTES:], "is unfinished"),
        (lambda whole: whole[:16] + b"\2" + whole[17:], "is unfinished.*darshan-merge"),
        (lambda whole: whole[:16] + b"\7" + whole[17:], "is damaged.*compression"),
        (lambda whole: whole[:-20] + bytes(20), "is damaged"),
        (lambda whole: whole[:64] + bytes(16) + whole[80:], "is damaged.*follow each other"),
        (lambda whole: whole[:72] + struct.pack("<Q", 2**64 - 1) + whole[80:], "is truncated"),
        (gzip.compress, "Unpack it"),
        (lambda whole: b"some other text\n", "not a log of Darshan 3"),
    ],
)
def test_what_is_wrong_with_a_file_is_named(log, spoil, message):
    log.write_bytes(spoil(log.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_log(log)


def test_only_a_file_is_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "is not a file" in iorig("replay", tmp_path / "pipe", status=2).stderr
    assert "does not exist" in iorig("replay", tmp_path / "missing", status=2).stderr


def test_bzip2_and_names_that_are_not_utf8_are_read(tmp_path):
    job = Job(2, b"./caf\xe9").add("POSIX", "/caf\udce9", writes={4096: 400})
    path = job.write(tmp_path / "caf\udce9.darshan_partial", bz2.compress, compression=1)
    log = read_log(path)
    assert (log.executable, log.names) == ("./caf\ufffd", {1: "/caf\ufffd"})
    assert [record.write.bytes for record in log.records] == [400 * 4096]
    assert log.warnings == ["The log is named as an unfinished one, but all of it is there."]


def test_a_module_from_the_future_is_an_error_not_half_a_log(job, tmp_path):
    job.add("MPI-IO", "/data", writes={8192: 200}).versions["MPI-IO"] = 99
    with pytest.raises(InputError, match=r"MPI-IO module.*upgrade PyDarshan"):
        read_log(job.write(tmp_path / "job.darshan"))


def test_a_format_from_the_future_is_an_error(job, tmp_path):
    with pytest.raises(InputError, match="does not know the log's format"):
        read_log(job.write(tmp_path / "job.darshan", version=b"3.99"))


@pytest.mark.parametrize(
    ("fault", "limit", "message"),
    [
        ("import os; os.abort()", 600, r"it crashed \(Abort"),
        ("import time; time.sleep(600)", 0.2, r"not finished after 0\.2 s"),
    ],
)
def test_a_crash_or_hang_of_pydarshan_is_contained(log, monkeypatch, fault, limit, message):
    (log.parent / "darshan.py").write_text(fault)
    monkeypatch.setenv("PYTHONPATH", str(log.parent))
    with pytest.raises(InputError, match=message):
        read_log(log, time_limit=limit)


def test_without_pydarshan_the_message_says_how_to_get_it(log, monkeypatch):
    monkeypatch.setitem(sys.modules, "darshan", None)
    with pytest.raises(InputError, match=r"needs PyDarshan.*pip install darshan"):
        read_log(log)
