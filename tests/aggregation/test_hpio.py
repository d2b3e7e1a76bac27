import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from support import iorig

SUMMARY = {"IORIG_AGGREGATION_SUMMARY": "1"}


@pytest.mark.parametrize("memory", ["contiguous", "strided"])
@pytest.mark.parametrize(
    ("file", "size"), [("contiguous", 2 * 3 * 50 * 100), ("strided", 300 * 128 - 28)]
)
def test_each_side_may_be_strided(sanitized, tmp_path, memory, file, size):
    path = tmp_path / "data"
    shape = ["--region-size=100", "--region-count=50", "--region-spacing=28", "--calls=3"]
    sides = ["--memory-side", memory, "--file-side", file]
    ours = ["--aggregate", "--hint", "iorig_aggregation_mode=always"]
    env = {"ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}
    done = sanitized.run(
        "iorig-hpio", *shape, *sides, *ours, "--keep", "--output", path, ranks=2, env=env
    )
    assert "took 6, passed on 0" in done.stdout
    assert path.stat().st_size == size


def test_iorig_reads_the_output(openmpi, tmp_path):
    flags = ["--region-size", "1k", "--region-count", 64, "--calls", 2, "--repetitions", 2]
    output = openmpi.run("iorig-hpio", *flags, "--aggregate", ranks=2, cwd=tmp_path).stdout
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "output").write_text(output)
    iorig("import", tmp_path / "output", "--out", tmp_path / "run")
    rows = list(csv.DictReader(iorig("export", tmp_path / "run").stdout.splitlines()))
    assert sorted(row["access"] for row in rows) == ["read", "read", "write", "write"]
    for row in rows:
        assert (row["engine"], row["tasks"], row["transfer_bytes"]) == ("hpio", "2", "65536")
        assert float(row["bw_mib_s"]) * float(row["total_s"]) == pytest.approx(0.25, rel=0.03)


@pytest.mark.parametrize(
    ("flags", "summary"),
    [
        ("--region-count 32k --region-spacing 128", "took 1, passed on 0;"),
        ("--region-count 4 --calls 300", "took 0, passed on 300 (too small: 300)"),
        ("--region-size 1m --region-count 4", "took 0, passed on 1 (large regions: 1)"),
        ("--region-count 100 --region-spacing 64k", "took 0, passed on 1 (sparse: 1)"),
        ("--region-count 16k --hint iorig_aggregation_mode=OFF", "passed on 1 (switched off: 1)"),
    ],
)
def test_the_summary_says_what_was_passed_on_and_why(openmpi, tmp_path, flags, summary):
    done = openmpi.run(
        "iorig-hpio", "--aggregate", *flags.split(), ranks=2, env=SUMMARY, cwd=tmp_path
    )
    assert done.stderr.count(summary) == 2


@pytest.mark.parametrize(
    ("ranks", "hint", "directly"),
    [
        (2, "mode=auto", True),
        (2, "direct_reads=off", False),
        (2, "mode=always", False),
        (3, "mode=auto", False),
    ],
)
def test_two_ranks_of_a_node_read_for_themselves(openmpi, tmp_path, ranks, hint, directly):
    flags = ["--aggregate", "--region-count=32k", "--hint", f"iorig_aggregation_{hint}"]
    done = openmpi.run("iorig-hpio", *flags, ranks=ranks, env=SUMMARY, cwd=tmp_path)
    reading = done.stderr.splitlines()[-1]
    assert "took 1, passed on 0" in reading
    assert ("direct reads" in reading, "aggregators" in reading) == (directly, not directly)


def test_a_bad_variable_is_named(openmpi, tmp_path):
    env = {"IORIG_AGGREGATION_BUFFER_SIZE": "1.5m"}
    done = openmpi.run("iorig-hpio", "--aggregate", ranks=1, env=env, status=1, cwd=tmp_path)
    assert (
        "IORIG_AGGREGATION_BUFFER_SIZE is '1.5m'; set it to a whole number from 64" in done.stderr
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--region-size 0", "--region-size is '0'; give a whole number from 1"),
        ("--region-count 99999999999999999999", "--region-count is '9999"),
        ("--region-spacing -1", "--region-spacing is '-1'"),
        ("--region-size 1m --region-count 2k", "lower --region-count and raise --calls"),
        ("--file-side diagonal", "give contiguous or strided"),
        ("--hint cb_nodes", "give KEY=VALUE"),
        ("--output", "--output needs a value"),
        ("-a MPIIO", "'-a' is not an option"),
        ("stray", "'stray' is not an option"),
    ],
)
def test_bad_flags_are_refused(sanitized, flags, message):
    assert message in sanitized.run("iorig-hpio", *flags.split(), status=2).stderr


def test_an_installation_can_be_moved(openmpi, tmp_path):
    install = ["cmake", "--install", openmpi.folder, "--prefix", tmp_path / "first"]
    subprocess.run(install, check=True, capture_output=True)
    home = (tmp_path / "first").rename(tmp_path / "with blank")
    program = home / "bin" / "iorig-hpio"
    library = Path(openmpi.run(program, "--library").stdout.strip())
    assert library.is_relative_to(home)
    assert "Aggregation" in openmpi.run(program, "--aggregate", ranks=1, cwd=tmp_path).stdout
    library.unlink()
    assert "install iorig again" in openmpi.run(program, "--aggregate", status=2).stderr


def test_the_engines_strided_collective_calls_are_taken(openmpi, tmp_path):
    """What IOR does with -c: a transfer from each rank in every call."""
    engine = shutil.which("iorig-bench")
    flags = ["-a", "MPIIO", "-c", "-V", "-t", "4k", "-b", "4k", "-s", 50, "-w", "-r", "-R"]
    env = SUMMARY | {"IORIG_AGGREGATION_MODE": "always", "LD_PRELOAD": openmpi.library}
    done = openmpi.run(engine, *flags, "-o", tmp_path / "data", ranks=2, env=env)
    assert done.stderr.count("took 50, passed on 0") == 2
    assert "incorrect data" not in done.stdout
