"""Removing a launch's files: all of them, nothing else, and with the help of other nodes."""

import os
import subprocess
import sys
import threading

import pytest

from iorig.running.cleanup import Nodes
from iorig.system import removal


def fill(root, folders, files):
    for folder in range(folders):
        (path := root / "a" / "b" / str(folder)).mkdir(parents=True)
        for number in range(files):
            (path / f"file.{number}").touch()


def files_in(root):
    return set(root.rglob("file.*"))


def test_links_go_and_what_they_lead_to_stays(tmp_path):
    fill(ours := tmp_path / "ours", 40, 5)
    fill(theirs := tmp_path / "theirs", 1, 3)
    (ours / "a" / "folder").symlink_to(theirs)
    (ours / "file").symlink_to(theirs / "a/b/0/file.0")
    (ours / os.fsdecode(b"\xff odd\nname")).touch()
    os.mkfifo(ours / "pipe")
    (link := tmp_path / "link").symlink_to(theirs)

    for root in (ours, link, tmp_path / "absent"):
        removal.remove_tree(root)
    assert not ours.exists()
    assert len(files_in(theirs)) == 3


def test_directories_are_emptied_at_the_same_time(tmp_path, monkeypatch):
    fill(data := tmp_path / "data", 4, 1)
    all_there, unlink = threading.Barrier(4, timeout=60), os.unlink

    def unlink_together(name, dir_fd):
        all_there.wait()
        unlink(name, dir_fd=dir_fd)

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", unlink_together)
        removal.remove_tree(data)
    assert not data.exists()


def test_a_folder_that_becomes_a_link_is_not_entered(tmp_path):
    fill(tmp_path / "theirs", 1, 3)
    (ours := tmp_path / "ours").mkdir()
    (ours / "a").symlink_to(tmp_path / "theirs" / "a")
    with removal._Tree.opened(ours) as tree:
        tree.empty(removal._Job(("a", "b", "0")))
    assert len(files_in(tmp_path / "theirs")) == 3


@pytest.mark.parametrize("folders", [1, 6])
def test_each_node_takes_a_share_of_its_own(tmp_path, folders):
    fill(tmp_path, folders, 120 // folders)
    left = []
    for rank in range(3):
        command = [sys.executable, "-m", removal.__name__, tmp_path, "3"]
        subprocess.run(command, env={"SLURM_PROCID": str(rank)}, check=True)
        left.append(len(files_in(tmp_path)))
    assert left == [pytest.approx(80, abs=15), pytest.approx(40, abs=15), 0]


@pytest.mark.parametrize(("patience_s", "called"), [(0, True), (60, False)])
def test_other_nodes_are_called_only_to_a_long_task(tmp_path, monkeypatch, patience_s, called):
    monkeypatch.setattr(removal, "_ALONE_S", patience_s)
    fill(data := tmp_path / "da ta", 2, 3)
    # This launcher fails, and the files still go.
    Nodes(2, f"""sh -c 'echo "$@" >{tmp_path}/called; exit 1' sh""").remove(data)
    assert not data.exists()
    assert (tmp_path / "called").exists() == called
    assert not called or (tmp_path / "called").read_text().endswith(f"{data} 2\n")
