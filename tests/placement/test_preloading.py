"""Which files the preloaded form places, and where. Most tests use the study's stand-in."""

import json
import stat
import sys

import pytest

CALLS = ["open", "open64", "openat", "openat64", "creat", "creat64", "exclusive", "freopen"]
CALLS += ["freopen64", "fopen64", "fopen-w", "fopen-a+", "fopen-wx", "fopen-wbxe"]


def data_files(disks):
    return [len(list(disk.glob("[!.]*"))) for disk in disks]


@pytest.mark.parametrize("call", CALLS)
def test_each_way_to_create_a_file_places_it(stage, disks, call):
    assert not stage.calls(call, "a", "b", settings=["--rank=1", "--ranks=2"]).stderr
    assert stage.targets() == {"a": [1], "b": [3]}
    for file, disk in ((stage.watched / "a", disks[1]), (stage.watched / "b", disks[3])):
        assert file.resolve().parent == disk
        assert file.read_text() == str(file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o640


@pytest.mark.parametrize("call", ["exclusive", "fopen-wx"])
def test_exclusive_creation_still_fails_on_a_file_that_exists(stage, disks, call):
    assert "File exists" in stage.calls(call, "a", "a", status=1).stderr
    assert data_files(disks) == [1, 0, 0, 0]


def test_the_programs_own_errors_stay_its_own(stage, disks):
    stderr = stage.calls("open", "absent/a", status=1).stderr
    assert stderr.endswith("No such file or directory\n")
    assert "iorig-placement" not in stderr


def test_every_other_file_is_left_alone(stage, disks):
    (stage.folder / "watched-not").mkdir()
    (stage.watched / "way-out").symlink_to(stage.folder / "watched-not")
    (stage.watched / "old").write_text("old")
    names = ["../a", "../watched-not/b", "way-out/c", "./d", "old", ".hidden", "md.0", "run.log"]
    for call in ("open", "openat", "fopen-w"):
        assert not stage.calls(call, *names, settings=["--ignore=*.txt, *.log"]).stderr
    assert data_files(disks) == [0, 0, 0, 0]


def test_a_watched_file_is_known_by_any_spelling(stage, disks):
    (stage.watched / "sub").mkdir()
    stage.calls("open", "./a", "./../b", "./..//sub/./md.trr", cwd=stage.watched / "sub")
    assert stage.targets() == {"sub/a": [0], "b": [1], "sub/md.trr": [2]}


def test_the_watched_directory_may_be_named_through_a_link_and_made_later(stage, mock_lustre):
    (stage.folder / "alias").symlink_to("watched")
    script = "mkdir watched/new && cd watched/new && echo >a && echo >../../alias/new/b"
    stage.on_mock("sh", "-c", script, IORIG_PLACEMENT_UNDER="alias/new")
    assert stage.targets() == {"new/a": [0], "new/b": [4]}


def test_a_watched_directory_is_not_taken_for_the_removed_one_whose_inode_it_has(stage, disks):
    script = """
import os

def create_in(folder):
    os.mkdir(folder)
    directory = os.open(folder, os.O_RDONLY)
    os.close(os.open("file", os.O_CREAT | os.O_WRONLY, dir_fd=directory))
    os.close(directory)

for step in range(8):
    create_in("staging")
    os.remove("staging/file")
    os.rmdir("staging")
    create_in(f"watched/{step}")
"""
    stage.preloaded(sys.executable, "-c", script)
    assert data_files(disks) == [2, 2, 2, 2]


def test_threads_take_turns(stage, disks):
    stage.calls("threads", *map(str, range(16)))
    assert data_files(disks) == [4, 4, 4, 4]


def test_subfiles_go_by_their_number_whichever_rank_makes_them(stage, disks):
    (stage.watched / "out.bp").mkdir()
    for number in range(4):
        ranks = [f"--rank={4 * number}", "--ranks=16"]
        stage.calls("open", f"out.bp/data.{number}", "out.bp/md.idx", settings=ranks)
    assert stage.targets() == {f"out.bp/data.{number}": [number] for number in range(4)}


def test_subfiles_are_balanced_without_a_known_launcher(stage, disks):
    (stage.watched / "out.bp").mkdir()
    for number in range(1, 9):
        stage.calls("open", f"out.bp/data.{number}", IORIG_PLACEMENT_START="")
    assert data_files(disks) == [2, 2, 2, 2]


@pytest.mark.parametrize(
    ("scope", "variables"),
    [
        ("job", {"OMPI_COMM_WORLD_RANK": "2", "OMPI_COMM_WORLD_SIZE": "4", "SLURM_PROCID": "0"}),
        ("job", {"PMI_RANK": "2", "PMI_SIZE": "4"}),
        ("job", {"SLURM_PROCID": "2", "SLURM_LOCALID": "1"}),
        ("node", {"SLURM_PROCID": "5", "SLURM_LOCALID": "2"}),
        ("node", {"OMPI_COMM_WORLD_LOCAL_RANK": "2", "OMPI_COMM_WORLD_LOCAL_SIZE": "3"}),
    ],
)
def test_the_rank_is_the_launchers(stage, disks, scope, variables):
    stage.calls("open", "a", settings=["--scope", scope], SLURM_STEP_NUM_TASKS="8", **variables)
    assert stage.targets() == {"a": [2]}


@pytest.mark.parametrize(
    ("call", "variables", "cause"),
    [
        ("open", {"MIN_FREE": "100%"}, "0 are inactive and 4 full"),
        ("fopen-wx", {"DIRECTORIES": "/nowhere"}, "/nowhere is not such a folder"),
        ("open", {"SHARED": "a"}, "cannot be spread over directories"),
        ("open", {"DIRECTORIES": ""}, "is not on Lustre"),
        ("open", {"WEIGHTS": "heavy"}, "IORIG_PLACEMENT_WEIGHTS: weights is 'heavy'"),
        ("open", {"SITE": "absent"}, "cannot read the site file"),
    ],
)
def test_a_failure_is_reported_and_the_program_has_its_file(stage, disks, call, variables, cause):
    variables = {f"IORIG_PLACEMENT_{name}": value for name, value in variables.items()}
    variables["IORIG_PLACEMENT_UNDER"] = str(stage.watched)
    variables["LD_PRELOAD"] = str(stage.build / "libiorig_placement.so")
    file = stage.watched / "a"
    stderr = stage.run(stage.build / "calls", call, file, **variables).stderr
    assert stderr.startswith(f"iorig-placement: not placed: {file}: ")
    assert cause in stderr
    assert not file.is_symlink()
    assert file.read_text() == str(file)
    assert data_files(disks) == [0, 0, 0, 0]


def test_many_failures_are_summed_up(stage):
    lines = stage.calls("open", *"abcdefg").stderr.splitlines()
    assert lines[3:] == ["iorig-placement: not placed: 4 more files"]


def test_a_complaint_never_lands_in_the_programs_data(stage):
    stage.calls("without-stderr", *"abcde")
    assert (stage.watched / "a").read_text() == str(stage.watched / "a")


def test_run_hands_over_its_settings_and_the_exit_status(stage, disks):
    program = "import json, os; print(json.dumps(dict(os.environ))); exit(7)"
    settings = ["--directories", "disk0:./disk1", "--stripe-size=4MiB"]
    seen = json.loads(
        stage.preloaded(sys.executable, "-c", program, settings=settings, status=7).stdout
    )
    assert seen["IORIG_PLACEMENT_DIRECTORIES"] == f"{disks[0]}:{disks[1]}"
    assert seen["IORIG_PLACEMENT_STRIPE_SIZE"] == "4MiB"
    assert "cannot run absent" in stage.preloaded("absent", status=127).stderr
