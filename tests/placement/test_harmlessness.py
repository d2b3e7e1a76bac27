"""The preloaded library beside programs that do what it does not expect."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("case", ["small-stack", "forks", "dlerror"])
def test_a_file_is_placed_at_an_awkward_moment(stage, disks, case):
    stage.preloaded(stage.build / "awkward", case, stage.watched / "a")
    assert (stage.watched / "a").exists()
    assert case == "forks" or (stage.watched / "a").is_symlink()


def test_a_complaint_fits_on_a_small_stack(stage):
    done = stage.preloaded(stage.build / "awkward", "small-stack", stage.watched / "a")
    assert "is not on Lustre" in done.stderr


def test_a_complaint_that_nobody_reads_kills_nobody(stage):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["iorig-placement", "run", stage.watched, "--", "touch", stage.watched / "a"]
    status = subprocess.call(command, stderr=writer)
    os.close(writer)
    assert status == 0


def test_a_link_that_cannot_be_followed_is_taken_back(stage, disks):
    (stage.watched / "here").symlink_to(".")
    name = "here/" * 40 + "a"  # As many links as Linux follows.
    assert "its link cannot be followed" in stage.calls("fopen-w", name).stderr
    assert (stage.watched / "a").read_text() == str(stage.watched / name)
    assert not any(disks[0].glob("[!.]*"))


def test_the_processes_of_a_script_do_not_all_start_on_one_target(stage, disks):
    script = "for name in $(seq 24); do touch $name; done"
    stage.preloaded("sh", "-c", script, cwd=stage.watched, IORIG_PLACEMENT_START="")
    assert sum(any(disk.glob("[!.]*")) for disk in disks) > 1


def test_opening_a_shared_file_again_keeps_its_locks(stage, mock_lustre):
    program = """if True:
        import fcntl, os
        first = os.open("watched/a", os.O_CREAT | os.O_RDWR)
        fcntl.lockf(first, fcntl.LOCK_EX)
        os.open("watched/a", os.O_CREAT | os.O_RDWR)
        print(open(f"/proc/self/fdinfo/{first}").read())
    """
    done = stage.on_mock(sys.executable, "-c", program, IORIG_PLACEMENT_SHARED="a")
    assert not done.stderr
    assert "POSIX" in done.stdout
