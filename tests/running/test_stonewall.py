"""IOR under stonewallSeconds, and the pilot that comes before it."""

import os
import re

import pytest
from imitations import install
from recipe_files import planned, write_study
from support import exported, iorig

from iorig.model.errors import InputError
from iorig.model.stonewall import Progress, Stonewall
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.stonewall import rate_at_limit
from iorig.running.pilot import forecast

KIB = 1024
# Each write of the engine takes 2 ms or more, so that little is written in a second.
SLOWLY = (
    "--set=rankWrapper=strace -qq -f -o /dev/null --seccomp-bpf -e trace=write "
    "-e inject=write:delay_exit=2000"
)


@pytest.fixture
def run(tmp_path):
    recipe = write_study(tmp_path)
    small = ["arm=a", "taskspernode=2", "transferSize=4k", "repetitions=1", "stonewallSeconds=1"]

    def run(*more, **options):
        given = {each.partition("=")[2].partition("=")[0] for each in more}
        settings = [f"--set={each}" for each in small if each.partition("=")[0] not in given]
        places = ["--out", tmp_path / "run", "--scratch", tmp_path / "scratch", "--rounds=1"]
        return iorig("run", recipe, *places, *settings, SLOWLY, *more, **options)

    return run


@pytest.fixture
def quota(tmp_path, monkeypatch):
    def leave(kib):
        (mock := tmp_path / "quota").write_text(f'#!/bin/sh\necho "$5 0 0 {kib} 0 0 0"\n')
        mock.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return leave


def moved(folder, pattern="launches/*/*"):
    [stdout] = folder.glob(f"run/{pattern}/stdout")
    return [int(each) for each in re.findall(r"bytes moved += (\d+)", stdout.read_text())]


@pytest.mark.parametrize(
    ("release", "settings"),
    [
        (None, "repetitions=2 coldRead=evict fsync=1 fsyncBy=afterwards transferSize=47008"),
        (3, "filePerProc=1 options=-z blockSize=64k"),
        (4, "fsync=1"),
    ],
)
def test_the_read_takes_what_was_written(run, tmp_path, monkeypatch, release, settings):
    if release:
        install("ior", release, tmp_path, monkeypatch)
    run(
        "--set=maxBytesPerTask=100m", "--no-report", *(f"--set={each}" for each in settings.split())
    )
    rows = exported(tmp_path / "run")
    assert [row["access"] for row in rows] == ["write", "read"] * (1 if release else 2)
    amounts = moved(tmp_path)
    assert amounts[::2] == amounts[1::2]
    [stdout] = tmp_path.glob("run/launches/*/*/stdout")
    limits = re.findall(r"accessed min: (\d+) max: (\d+) .* time: (\S+)s", stdout.read_text())
    for write, read, amount, limit in zip(rows[::2], rows[1::2], amounts[::2], limits, strict=True):
        # Both tasks end with `most` transfers. The seconds are printed to one decimal.
        fewest, most, seconds = map(float, limit)
        assert 1 <= seconds <= 1.8
        at_limit = amount * (fewest + most) / (2 * most) / KIB**2
        assert float(write["limit_bw_mib_s"]) == pytest.approx(at_limit / seconds, rel=0.07)
        assert (write["metric"], read["metric"], read["limit_bw_mib_s"]) == (
            "bw_mib_s",
            "bw_mib_s",
            "",
        )
    flags = {flag for row in rows for flag in row["flags"].split(";")}
    assert flags <= {"", "cached", "unsynced", "short", "noisy", "oversubscribed"}
    assert not (tmp_path / "run/pilots").exists()


def test_a_pilot_is_no_measurement_and_the_report_gives_both_rates(run, tmp_path):
    said = run("--set=maxBytesPerTask=4t").stdout
    assert re.search(r"write was .* MiB/s at the time limit, and .* MiB/s in the end", said)
    write = exported(tmp_path / "run")[0]
    assert float(write["limit_iops"]) == pytest.approx(float(write["limit_bw_mib_s"]) * 256)
    assert len(moved(tmp_path, "pilots/*/launch")) == len(exported(tmp_path / "run")) == 2
    assert "At the time limit" in (tmp_path / "run/report.html").read_text()
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_ceiling_that_comes_first_is_flagged(run, tmp_path):
    run("--set=maxBytesPerTask=16k", "--no-report")
    write, read = exported(tmp_path / "run")
    assert "limit-not-reached" in write["flags"]
    assert not write.get("limit_bw_mib_s")
    assert "missing-bytes" not in read["flags"]


def test_a_run_that_would_fill_the_storage_is_refused_by_a_pilot_that_cannot(run, tmp_path, quota):
    quota(kib=400)
    said = " ".join(run("--set=stonewallSeconds=20", "--keep", status=2).stderr.split())
    assert re.search(r"would need about .* your quota leaves 400 KiB\. .* another --scratch", said)
    [stdout] = tmp_path.glob("run/pilots/*/launch/stdout")
    assert " -s 12 " in stdout.read_text()
    assert not (tmp_path / "run/launches").exists()
    assert not any(each.is_file() for each in (tmp_path / "scratch").rglob("*"))


def test_a_run_that_would_outlast_the_timeout_is_refused(run, tmp_path):
    done = run("--set=stonewallSeconds=50", "--set=repetitions=2", "--timeout=90", status=2)
    said = " ".join(done.stderr.split())
    assert re.search(
        r"--timeout is 90 s\. Use --set stonewallSeconds=\d+, or raise --timeout", said
    )
    assert not (tmp_path / "run/launches").exists()


@pytest.mark.parametrize(
    ("imbalance", "writing_s", "most_steps", "expected"),
    [
        # Even tasks, and a sync that took nine times as long as the writing.
        (1, 10, 10**6, (301, 0, 1000)),
        # The slowest task had a third, and took as long to catch up.
        (3, 3, 10**6, (2301, 200, 10000)),
        (3, 3, 1000, (231, 0, 1000)),
    ],
)
def test_a_forecast_tells_wear_out_from_a_sync(imbalance, writing_s, most_steps, expected):
    limit = Stonewall(seconds=100, most_steps=most_steps, ceiling="", step_bytes=1)
    pilot = Progress(
        steps=100, imbalance=imbalance, seconds_to_limit=1, writing_s=writing_s, later_s=20
    )
    found = forecast(limit, 1, pilot, launch_s=writing_s + 21)
    assert (found.seconds, found.wear_out_s, found.steps) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("options=-z", "need filePerProc=1"),
        ("options=-b 1g", "-b does not go with"),
        ("programFlags=-w", "would have no effect"),
    ],
)
def test_what_would_defeat_the_limit_is_refused(tmp_path, setting, problem):
    with pytest.raises(InputError, match=problem):
        planned(write_study(tmp_path), "stonewallSeconds=5", setting)


def test_a_backend_in_lockstep_is_refused_also_where_only_the_flags_name_it(run):
    refusal = run("--set=options=-a MASTER --master.api=POSIX", status=2).stderr
    assert "MASTER needs as many transfers from every task" in refusal


def test_a_plan_gives_the_upper_bounds():
    said = " ".join(iorig("plan", "acceptance", "--set=maxFilesPerTask=7").stderr.split())
    assert "at most 256 MiB and 14 inodes" in said


def test_a_size_that_would_be_ignored_is_refused(run):
    assert "maxBytesPerTask" in run("--set=bytesPerTask=1m", status=2).stderr


def test_the_rate_at_the_limit_of_a_real_run_is_that_of_all_tasks(corpus):
    text = (corpus / "ior/v3.4.0-dev-stonewall-two-runs.txt").read_text()
    write, read = parse_output(text).runs
    assert rate_at_limit(write, write.phases[0]) == 2 * 1024.05
    assert rate_at_limit(read, read.phases[0]) is None
