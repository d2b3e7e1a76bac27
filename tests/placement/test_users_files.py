"""A user's files stay files, whatever the settings, under the tools that people keep them with."""

import shutil

import pytest

REASON = "each file becomes a symbolic link"
# Each starts with "first" in watched/live/a, and must print it.
CHORES = {
    "remove a backup": "cp -a live backup; rm -r backup; cat live/a",
    "remove the original": "cp -a live backup; rm -r live; cat backup/a",
    "rewrite after a backup": "cp -a live backup; echo second >live/a; cat backup/a",
    "archive and remove": "tar -cf ../t live; rm -r live; tar -xOf ../t live/a",
    "archive and restore": "tar -cf ../t --remove-files live; tar -xf ../t; cat live/a",
    "compress": "gzip live/a; gzip -dc live/a.gz",
    "remove by real path": 'cp live/a b; rm "$(realpath live/a)"; rmdir live; cat b',
}
START = "cd watched; mkdir live; echo first >live/a"


@pytest.fixture
def own_disks(stage):
    """A user's two directories, given as targets."""
    folders = [stage.folder / name for name in ("nvme0", "nvme1")]
    for folder in folders:
        folder.mkdir()
    stage.variables["IORIG_PLACEMENT_DIRECTORIES"] = ":".join(map(str, folders))
    stage.variables["IORIG_PLACEMENT_MIN_FREE"] = "0"
    return folders


@pytest.mark.parametrize("chore", CHORES)
def test_a_library_preloaded_by_hand_refuses_directories(stage, own_disks, chore):
    done = stage.run(
        "sh",
        "-ec",
        f"{START}; {CHORES[chore]}",
        LD_PRELOAD=stage.run("iorig-placement", "library").stdout.strip(),
        IORIG_PLACEMENT_UNDER=str(stage.watched),
    )
    assert done.stdout == "first\n"
    assert not any(each.is_symlink() for each in stage.watched.rglob("*"))
    assert [list(disk.iterdir()) for disk in own_disks] == [[], []]
    assert REASON in done.stderr


@pytest.mark.parametrize("chore", CHORES)
def test_files_placed_on_lustre_are_files(stage, mock_lustre, chore):
    script = f"{START}; iorig-placement show live >&2; {CHORES[chore]}"
    done = stage.on_mock("sh", "-ec", script)
    assert done.stdout == "first\n"
    assert done.stderr.startswith("targets\tfile\n0\ta\n")


@pytest.mark.parametrize("command", ["survey", "plan", "show", "count"])
def test_each_command_refuses_directories(stage, own_disks, command):
    assert REASON in stage.tool(command, status=2).stderr


@pytest.mark.parametrize("unmarked", ["watched", "disk0", "disk3"])
def test_no_program_starts_unless_every_folder_is_the_studys(stage, disks, unmarked):
    shutil.rmtree(stage.folder / unmarked)
    (stage.folder / unmarked).mkdir()
    refused = stage.preloaded("echo", "started", status=2)
    assert not refused.stdout
    assert REASON in refused.stderr
    assert f"{stage.folder / unmarked} is not such a folder" in refused.stderr


def test_the_api_makes_no_link_even_beside_the_studys_folders(stage, disks):
    printed = stage.run(stage.build / "api", stage.watched, 0, 1, "own:mine").stdout
    assert REASON in printed
    assert not (stage.folder / "mine").is_symlink()
    assert (stage.folder / "mine").read_text() == "mine"


def test_removing_a_copy_of_the_stand_in_removes_no_data(stage, disks):
    script = f"{START}; {CHORES['remove a backup']}"
    assert stage.preloaded("sh", "-ec", script).stdout == "first\n"
