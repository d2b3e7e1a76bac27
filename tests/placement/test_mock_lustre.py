"""The Lustre mechanism against a test double, which can stage what a real one seldom does."""

import errno
import shutil
import struct
from pathlib import Path

import pytest
from support import wait_until

DEFAULT = [99]


def test_the_topology_and_its_state_come_from_the_client(stage, mock_lustre):
    states = {1: f"{errno.ENODATA} 0 50", 2: "0 32 50", 4: "0 0 1", 5: "0 4 50", 6: "0 512 2"}
    for index, state in states.items():
        (mock_lustre / f"ost-{index}").write_text(state)
    (mock_lustre / "ost-3").rename(mock_lustre / "ost-26")
    (mock_lustre / "ost-26.nid").write_text("10.0.0.9@o2ib1\n")
    assert stage.tool("survey").stdout.splitlines() == [
        "server 10.0.0.0@tcp network=tcp targets=0,1,2",
        "server 10.0.0.1@tcp network=tcp targets=4,5,6,7",
        "server 10.0.0.9@o2ib1 network=o2ib1 targets=26",
        "inactive 1",
        "full 2",
        "full 4",
        "inactive 5",
    ]
    stage.calls("open", *"abcd")
    assert sorted(stage.targets().values()) == [[0], [6], [7], [26]]


@pytest.mark.parametrize("release", ["10", "12", "14", "15", "17"])
def test_every_release_tells_its_servers(stage, mock_lustre, release):
    stage.variables["MOCK_LUSTRE_RELEASE"] = release
    assert stage.tool("survey").stdout.splitlines() == [
        "server 10.0.0.0@tcp network=tcp targets=0,1,2,3",
        "server 10.0.0.1@tcp network=tcp targets=4,5,6,7",
    ]
    assert not stage.calls("open", "a", "b").stderr
    assert stage.targets() == {"a": [0], "b": [4]}


@pytest.mark.parametrize(("hidden", "unknown"), [("name", 8), ("*.nid", 8), ("ost-5.nid", 1)])
def test_nothing_is_placed_blind_and_a_site_file_makes_up_for_it(
    stage, mock_lustre, hidden, unknown
):
    (stage.folder / "site").write_text(stage.tool("survey").stdout)
    if hidden == "name":
        stage.variables["MOCK_LUSTRE_HAS_NO_NAME"] = "1"
    for address in mock_lustre.glob(hidden):
        address.unlink()
    cause = f"does not tell the server of {unknown} of its 8 OSTs"
    for command in ("survey", "plan"):
        assert cause in stage.tool(command, status=2).stderr
    stderr = stage.calls("open", "a").stderr
    assert stderr.startswith("iorig-placement: not placed: ")
    assert cause in stderr
    assert not stage.calls("open", "b", "c", settings=["--site=site"]).stderr
    assert stage.targets() == {"a": DEFAULT, "b": [0], "c": [4]}
    assert stage.tool("count").stdout.endswith(" 0=1 1=0 2=0 3=0 4=1 5=0 6=0 7=0 99=1\n")


def test_osts_that_were_never_connected_need_no_server(stage, mock_lustre):
    for index in (1, 5):
        (mock_lustre / f"ost-{index}").write_text(f"{errno.ENODATA} 0 0")
        (mock_lustre / f"ost-{index}.nid").write_text("<none>\n")
    surveyed = stage.tool("survey").stdout.splitlines()
    assert {"server unknown-5 network=default targets=5", "inactive 5"} <= set(surveyed)
    assert not stage.calls("open", *"abcdef").stderr
    assert sorted(stage.targets().values()) == [[0], [2], [3], [4], [6], [7]]


def test_a_stored_survey_stands_for_the_targets_own_answers(stage, mock_lustre):
    (mock_lustre / "ost-1").write_text(f"{errno.ENODATA} 0 0")
    (mock_lustre / "ost-1.nid").write_text("<none>\n")
    (mock_lustre / "ost-6").write_text("0 0 1")
    (stage.folder / "site").write_text(stage.tool("survey").stdout)
    for index in range(8):
        (mock_lustre / f"ost-{index}").write_text(f"{errno.EIO} 0 0")
    assert not stage.calls("open", *"abcdef", settings=["--site=site", "--survey=0"]).stderr
    assert sorted(stage.targets().values()) == [[0], [2], [3], [4], [5], [7]]


def test_a_site_file_may_limit_the_targets_and_their_state_is_still_asked(stage, mock_lustre):
    (stage.folder / "site").write_text("server pool targets=2-4")
    (mock_lustre / "ost-3").write_text("0 0 0")
    stage.calls("open", *"abcd", settings=["--site=site"])
    assert stage.targets() == {"a": [2], "b": [4], "c": [2], "d": [4]}


@pytest.mark.parametrize("call", ["open", "exclusive", "read-only-mode", "fopen-wx"])
def test_files_alternate_between_servers_from_ost_0_on(stage, mock_lustre, call):
    settings = ["--stripe-count=2", "--stripe-size=128k", "--verbose=1"]
    stderr = stage.calls(call, "a", "b", settings=settings).stderr
    assert stage.targets() == {"a": [0, 4], "b": [1, 5]}
    assert stderr.splitlines()[0] == f"iorig-placement: placed: {stage.watched}/a: 0 4"
    layout = (mock_lustre / f"layout-{(stage.watched / 'a').stat().st_ino}").read_bytes()
    assert struct.unpack_from("<I", layout, 24) == (128 * 1024,)


@pytest.mark.parametrize("call", ["open", "exclusive", "read-only-mode", "fopen-wx"])
def test_a_refused_layout_leaves_the_default_one(stage, mock_lustre, call):
    (stage.folder / "site").write_text("server gone targets=40")
    stderr = stage.calls(call, "a", settings=["--site=site", "--survey=0"]).stderr
    assert "Lustre refused 1 stripes from target 40: Invalid argument" in stderr
    assert stage.targets() == {"a": DEFAULT}
    assert (stage.watched / "a").read_text() == str(stage.watched / "a")


def test_a_layout_other_than_that_asked_for_is_reported(stage, mock_lustre):
    stderr = stage.calls("open", "a", MOCK_LUSTRE_DISOBEYS="1").stderr
    assert "it has 1 stripes from target 99, where 1 from target 0 were asked for" in stderr


def test_a_program_that_sets_its_own_layout_is_left_to_it(stage, mock_lustre):
    assert not stage.calls("own-layout", "a").stderr
    assert stage.targets() == {"a": []}


@pytest.mark.parametrize("declared", [True, False])
def test_ranks_that_race_to_create_one_file(stage, mock_lustre, declared):
    def start(rank, **variables):
        settings = [f"--rank={rank}", "--ranks=4", f"--shared={'a' * declared}"]
        return stage.start(*stage.calls_line("open", "a", settings=settings), **variables)

    winner = start(1, MOCK_LUSTRE_WAITS_FOR_A_PEER="1")
    wait_until((stage.watched / "a").exists)
    printed = start(2).communicate()[1] + winner.communicate()[1]
    assert winner.returncode == 0
    targets = stage.targets()["a"]
    if declared:
        assert not printed
        assert sorted(target // 4 for target in targets) == [0, 0, 1, 1]
    else:
        assert "name it in the setting shared" in printed
        assert targets == DEFAULT


@pytest.mark.parametrize(
    ("mpi", "component"), [("openmpi", "ompio"), ("openmpi", "^ompio"), ("mpich", "")]
)
def test_a_file_of_mpi_io_gets_a_target_for_each_rank(stage, mock_lustre, mpi, component):
    if not shutil.which(f"mpicc.{mpi}"):
        pytest.skip(f"mpicc.{mpi} is missing; run scripts/install-packages.sh aggregation")
    sanitized = stage.variables.pop("LD_PRELOAD")
    source, program = Path(__file__).parent / "programs/mpi_files.c", stage.folder / "program"
    stage.run(f"mpicc.{mpi}", source, "-o", program)
    installed = stage.run("iorig-placement", "library").stdout.strip()
    preload = f"LD_PRELOAD={installed}:{stage.build}/libmock_lustre.so"
    launcher = [f"mpiexec.{mpi}", "-n", 4, "env", preload]
    done = stage.preloaded(
        program, stage.watched / "f", 2, launcher=launcher, OMPI_MCA_io=component
    )
    assert "iorig-placement" not in done.stderr
    stage.variables["LD_PRELOAD"] = sanitized
    assert stage.targets() == {"f.0": [0, 4], "f.1": [1, 5]}
    assert (stage.watched / "f.1").read_text() == "cd"


def test_real_layouts_are_read_back(stage, mock_lustre, corpus):
    expected = {"one": [5], "four": [6, 7, 0, 1], "list": [7, 0, 3], "over": [1, 2, 1, 2]}
    expected |= {"pfl": [2, 4, 1], "dir": []}
    for name in expected:
        (stage.watched / name).touch()
        digits = (corpus / f"lustre/lov-{name}.hex").read_text().strip().removeprefix("0x")
        inode = (stage.watched / name).stat().st_ino
        (mock_lustre / f"layout-{inode}").write_bytes(bytes.fromhex(digits))
    assert stage.targets() == expected
    assert stage.tool("count").stdout == (
        "iorig-placement: files per OST: 0=2 1=4 2=3 3=1 4=1 5=1 6=1 7=2\n"
    )
