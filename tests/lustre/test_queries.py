"""The `lfs` queries, against a mock that replays output. test_guest.py asks the real one."""

import os
import re
import shlex

import pytest

from iorig.system import lustre
from iorig.system.units import KIB

NO_LIMIT = "100 0 0 - 3 0 0 -"


@pytest.fixture
def mock_lfs(tmp_path, monkeypatch):
    def install(answers):
        cases = "".join(
            f"{shlex.quote(start)}*) printf %s {shlex.quote(text)};;\n"
            for start, text in answers.items()
        )
        (tmp_path / "lfs").write_text(f'#!/bin/sh\ncase "$*" in\n{cases}*) exit 22;;\nesac\n')
        (tmp_path / "lfs").chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(lustre, "is_lustre", lambda path: True)
    return install


def test_without_lfs_nothing_is_known(mock_lfs, tmp_path):
    assert lustre.client_version() is None
    assert lustre.ost_count(tmp_path) is None
    assert lustre.quota_room(tmp_path) is None


def test_the_version_drops_a_vendor_suffix(mock_lfs):
    mock_lfs({"--version": "lfs 2.15.8_ddn12\n"})
    assert lustre.client_version() == "2.15.8"


def test_only_active_targets_count(mock_lfs, corpus, tmp_path):
    listing = (corpus / "lustre" / "lfs-df.txt").read_text()
    mock_lfs({"df": listing})
    assert lustre.ost_count(tmp_path) == 8
    mock_lfs({"df": re.sub(".*OST0003.*", "OST0003           : inactive device", listing)})
    assert lustre.ost_count(tmp_path) == 7


@pytest.mark.parametrize(
    ("figures", "room_kib"),
    [
        (NO_LIMIT, None),
        ("100 0 1000 - 3 0 0 -", 900),
        ("\n                100 500 0 - 3 0 0 -", 400),
        ("600* 500 1000 6d23h59m 3 0 0 -", 400),
        ("600* 500 1000 expired 3 0 0 -", 0),
        ("1200* 0 1000 - 3 0 0 -", 0),
        ("[100] 0 1000 - [3] 0 0 -\nSome errors happened when getting quota info.", 900),
    ],
)
def test_room_under_a_user_quota(mock_lfs, tmp_path, figures, room_kib):
    directory = tmp_path / "run 1 2 3 4"
    directory.mkdir()
    mock_lfs({f"quota -q -u {os.geteuid()} ": f"{directory} {figures}\n"})
    assert lustre.quota_room(directory) == (room_kib and room_kib * KIB)


@pytest.mark.parametrize(("inherited", "room_kib"), [("P", 50), ("-", 200)])
def test_the_tightest_quota_that_new_files_fall_under_wins(mock_lfs, tmp_path, inherited, room_kib):
    mock_lfs(
        {
            "project": f"   42 {inherited} {tmp_path}\n",
            "quota -q -u": f"{tmp_path} {NO_LIMIT}\n",
            "quota -q -g": f"{tmp_path} 100 0 300 - 3 0 0 -\n",
            "quota -q -p 42 ": f"{tmp_path} 100 0 150 - 3 0 0 -\n",
        }
    )
    assert lustre.quota_room(tmp_path) == room_kib * KIB


@pytest.mark.parametrize(
    ("figures", "room"),
    [
        ("100 0 1000 - 3 0 0 -", None),
        ("600* 500 1000 6d23h59m [3] 10 20 -", 17),
        ("100 0 0 - 12* 10 20 expired", 0),
    ],
)
def test_files_under_a_quota(mock_lfs, tmp_path, figures, room):
    mock_lfs({f"quota -q -u {os.geteuid()} ": f"{tmp_path} {figures}\n"})
    assert lustre.quota_room(tmp_path, files=True) == room
