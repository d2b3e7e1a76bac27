"""Kills, hangs, full disks and rivals: nothing is lost, and nothing is left behind."""

import json
import os
import random
import re
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from support import exported, iorig, wait_until

from iorig.model.errors import InputError
from iorig.model.rundir import RunDirectory
from iorig.running.ownership import own


def ranks_under(scratch):
    found = []
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if process.environ().get("IORIG_DATA", "").startswith(str(scratch)):
                found.append(process)
    return found


def finished_rounds(study):
    run = RunDirectory(study.out)
    rounds = run.rounds() if run.exists() else []
    return {(each.point_index, each.number) for each in rounds if each.finished}


@pytest.mark.parametrize("kill", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_kills_at_random_moments_lose_and_repeat_no_finished_round(study, kill):
    chance = random.Random(kill.value)
    study.scratch.mkdir()
    (study.scratch / "someone else's").touch()
    for turn in range(1, 6):
        finished, count = finished_rounds(study), len(study.launched())
        process = study.start("--rounds", 20, hook="sleep 0.05")
        # Odd turns land among the launches, even ones while the directory is being taken over.
        claim = study.out / "owners" / str(turn)
        wait_until(lambda: len(study.launched()) > count if turn % 2 else claim.exists())  # noqa: B023
        time.sleep(chance.uniform(0, 0.4))
        process.send_signal(kill)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == (130 if kill == signal.SIGINT else -kill)
        assert finished <= finished_rounds(study)
        assert not finished & {each[:2] for each in study.launched()[count:]}

    study.run()
    assert study.status() == dict(planned=80, done=80, failed=0, skipped=0, pending=0)
    assert sum("unpaired" not in row["flags"] for row in exported(study.out)) == 160
    assert ranks_under(study.scratch) == []
    assert [each.name for each in study.scratch.iterdir()] == ["someone else's"]


def test_real_ranks_and_their_data_go_even_if_iorig_is_killed_outright(tmp_path):
    scratch = tmp_path / "scratch"
    endless = [
        "--set",
        "repetitions=1000000",
        "--set",
        "taskspernode=2",
        "--set",
        "bytesPerTask=1m",
    ]
    command = ["iorig", "run", "pdi-overhead", "--out", tmp_path / "run", "--scratch", scratch]
    with subprocess.Popen(command + endless) as process:
        try:
            wait_until(lambda: any(scratch.rglob("data.00000001")))
            assert len(ranks_under(scratch)) >= 3
        finally:
            process.kill()
    wait_until(lambda: not ranks_under(scratch) and not any(scratch.iterdir()))


def test_a_rerun_cleans_up_when_nothing_survived_to_do_it(study):
    process = study.start("--rounds", 1, hook="setsid sleep 500 & wait")
    wait_until(lambda: "sleep" in (each.info["name"] for each in ranks_under(study.scratch)))
    for child in psutil.Process(process.pid).children():
        if child not in ranks_under(study.scratch):
            child.kill()
    process.kill()
    process.communicate()
    assert any(study.scratch.rglob("file"))

    study.run()
    assert ranks_under(study.scratch) == []
    assert list(study.scratch.iterdir()) == []


def test_a_hung_launch_times_out_and_takes_its_processes_along(study):
    hang = "[[ $ARM == b && $IORIG_DATA == *point-0* ]] && { setsid sleep 500 & wait; }"
    done = study.run("--rounds", 1, "--timeout", 10, hook=hang, status=1)
    assert "timed out after 10 s" in done.stderr
    assert ranks_under(study.scratch) == []
    assert study.status()["failed"] == 1
    study.run()
    assert study.status()["done"] == 4


def test_a_launch_that_prints_without_end_is_stopped(study):
    flood = "[[ $ARM == b && $IORIG_DATA == *point-0* ]] && yes $(printf %09999d 0) >&2"
    assert "printed more than" in study.run("--rounds", 1, hook=flood, status=1).stderr


def test_a_second_run_on_the_same_directory_is_refused(study, tmp_path):
    go = tmp_path / "go"
    first = study.start("--rounds", 1, hook=f"until [ -e {go} ]; do sleep 0.1; done")
    try:
        wait_until(study.launched)
        assert f"in use by process {first.pid}" in study.run(status=2).stderr
        assert study.status()["pending"] == 4
    finally:
        go.touch()
    first.communicate()
    assert first.returncode == 0
    assert len(study.launched()) == 4


def test_a_rival_is_told_of_the_owners_jobs(tmp_path):
    with own(tmp_path) as lock:
        lock.set_jobs(["41", "42"])
        with pytest.raises(InputError, match="submitted job 41, 42"), own(tmp_path):
            pass


def test_a_full_results_disk_stops_the_run_and_loses_nothing(study, small_disk):
    disk, under = small_disk
    study.out = disk / "run"
    fill = f"[[ $IORIG_DATA == *point-0-round-2* ]] && cat /dev/zero >{disk}/filler"
    done = study.run("--rounds", 3, hook=fill, under=under, status=2)
    assert "No space left on device. Free some space" in done.stderr
    assert study.status(under=under) == dict(planned=12, done=4, failed=0, skipped=0, pending=8)
    assert list(study.scratch.iterdir()) == []

    subprocess.run([*under, "rm", disk / "filler"], check=True)
    study.run(under=under)
    assert study.status(under=under)["done"] == 12
    assert [each[1] for each in study.launched()].count(1) == 4


def test_a_scratch_space_that_fills_up_fails_the_launch_and_a_rerun_finishes(tmp_path, small_disk):
    disk, under = small_disk
    crowd = f'prepare=test ! -e {tmp_path}/crowded || head -c 3500k /dev/zero >"$$IORIG_DATA/x"'
    sizes = ["--set", "transferSize=1m", "--set", "taskspernode=1", "--set", "bytesPerTask=2m"]
    run = ["run", "pdi-overhead", "--out", tmp_path / "run", "--scratch", disk, "--rounds", 1]
    run.append("--no-report")
    (tmp_path / "crowded").touch()
    assert "No space left" in iorig(*run, *sizes, "--set", crowd, under=under, status=1).stderr
    assert subprocess.check_output([*under, "ls", "-A", disk]) == b""
    (tmp_path / "crowded").unlink()
    iorig(*run, *sizes, "--set", crowd, under=under)


DAMAGE = {
    "emptied": lambda folder: (folder / "stdout").write_text(""),
    "removed": lambda folder: (folder / "stdout").unlink(),
    "cut at a line": lambda folder: (folder / "stdout").write_text(
        (folder / "stdout").read_text().partition("\nread ")[0] + "\n"
    ),
    "outcome of zeros": lambda folder: (folder / "outcome.json").write_bytes(bytes(200)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_launch_is_named_blocks_nothing_and_runs_again(study, damage):
    study.run("--rounds", 2)
    folder = study.out / "launches/point-1/round-2.1-arm-0"
    DAMAGE[damage](folder)
    assert study.status() == dict(planned=8, done=7, failed=1, skipped=0, pending=0)
    assert "record is damaged" in iorig("status", study.out).stdout
    assert f"{folder}: The launch's record is damaged" in iorig("export", study.out).stderr
    assert sum("failed" not in row["flags"] for row in exported(study.out)) == 14

    study.run()
    assert sorted(study.launched()[8:]) == [(1, 2, 2, 0), (1, 2, 2, 1)]
    assert sum("unpaired" not in row["flags"] for row in exported(study.out)) == 16
    assert iorig("export", study.out).stderr == ""


def test_a_cut_output_is_noticed_where_no_size_was_recorded(study):
    study.run("--rounds", 1)
    for file in study.out.glob("launches/*/*/outcome.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"output_bytes": {}}))
    os.truncate(file.with_name("stdout"), 500)
    assert study.status() == dict(planned=4, done=3, failed=1, skipped=0, pending=0)


def test_a_damaged_allocation_blocks_neither_the_export_nor_a_resume(study):
    study.run("--rounds", 1)
    (record,) = study.out.glob("allocations/*.json")
    record.write_text("{")
    assert f"{record} is damaged" in iorig("export", study.out).stderr
    study.run("--rounds", 2)
    assert len(exported(study.out)) == 16


def test_output_is_on_the_disk_before_its_launch_counts_as_done(study, tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=fsync,rename,renameat,renameat2"
    study.run("--rounds", 1, under=["strace", "-y", "-e", calls, "-o", trace])
    events = re.findall(r"-arm-\d/(stdout>|outcome.json\")", trace.read_text())
    assert events == ["stdout>", 'outcome.json"'] * 4


CRASH = (
    "{ echo '[ 1] libmpi.so.40(mca_pml_ob1_recv_frag_callback_match+0x7d)'; "
    "echo '[ 7] libmpi.so.40(MPI_Init+0x72)'; exit 139; } >&2"
)


def no_session_folder(error):
    return f"{{ echo '  Error:     {error}'; echo '  orte_session_dir failed'; exit 1; }} >&2"


@pytest.mark.parametrize(
    ("false_start", "trace"),
    [
        (CRASH, "MPI_Init"),
        (no_session_folder("File exists"), "orte_session_dir"),
        (no_session_folder("No such file or directory"), "orte_session_dir"),
    ],
    ids=["MPI_Init crashes", "the session folder goes", "its parent goes"],
)
def test_a_launch_that_lost_a_race_in_open_mpi_is_started_again(
    study, tmp_path, false_start, trace
):
    study.run("--rounds", 1, "--keep", hook=f"mkdir {tmp_path}/once && {false_start}")
    assert study.status() == dict(planned=4, done=4, failed=0, skipped=0, pending=0)
    assert len(study.launched()) == 5
    (kept,) = study.out.glob("launches/*/crash-*/stderr")
    assert trace in kept.read_text()


@pytest.mark.parametrize("ending", ["false", "true"])
def test_a_prepare_that_lost_such_a_race_is_started_again(study, tmp_path, ending):
    prepare = '<parameter name="prepare">eval "$$PREPARE"</parameter></parameterset>'
    study.recipe.write_text(study.recipe.read_text().replace("</parameterset>", prepare))
    once = f"if mkdir {tmp_path}/once; then ({no_session_folder('File exists')}); {ending}; fi"
    study.run("--rounds", 1, env=os.environ | {"PREPARE": once})
    assert len(study.launched()) == 4
    (kept,) = study.out.glob("launches/*/crash-*/prepare.log")
    assert "orte_session_dir" in kept.read_text()


def test_a_session_folder_on_a_full_disk_is_not_tried_again(study):
    hook = f"[ $ARM = a ] && {no_session_folder('No space left on device')}"
    done = study.run("--rounds", 1, "--set=size=1", hook=hook, status=1)
    assert "No space left on the device" in done.stderr
    assert len(study.launched()) == 2


def test_a_launch_that_always_crashes_in_mpi_init_fails_with_that_cause(study):
    done = study.run("--rounds", 1, "--set=size=1", hook=f"[ $ARM = a ] && {CRASH}", status=1)
    assert "crashed inside MPI_Init" in done.stderr
    assert len(study.launched()) == 1 + 4
