"""The reports here are written for the tests, in the layouts that the tools print."""

import os

import pytest

from iorig.model.errors import InputError
from iorig.model.manifest import Engine, Stack
from iorig.system.quota import refuse_over_quota, room_in_mmlsquota_report, room_in_quota_report

QUOTA = """Disk quotas for user me (uid 1001):
     Filesystem  blocks   quota   limit   grace   files   quota   limit   grace
       /scratch    1000    2048    3048              12       0       0
      /scratch2    5000*   4000       0   6days      12       0       0
          /home     100       0       0              12     500     600
"""
GPFS_HEADER = (
    "mmlsquota:user:HEADER:version:reserved:reserved:filesystemName:quotaType:id:name:"
    "blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace:\n"
)


@pytest.mark.parametrize(
    ("mount", "room"), [("/scratch", 2048 * 1024), ("/scratch2", 0), ("/home", None), ("/", None)]
)
def test_quota_report(mount, room):
    assert room_in_quota_report(QUOTA, mount) == room


@pytest.mark.parametrize(
    ("figures", "room"),
    [
        ([], None),
        (["10:20:30"], 20480),
        (["10:20:30", "0:0:100"], 102400),
        (["1:2:3", "5:0:0"], None),
    ],
)
def test_mmlsquota_report(figures, room):
    rows = "".join(f"mmlsquota:user:0:1:::fs:USR:1001:me:{each}:0:none:\n" for each in figures)
    assert room_in_mmlsquota_report(GPFS_HEADER + rows) == room


def test_a_run_beyond_the_quota_is_refused(tmp_path, monkeypatch):
    mock = tmp_path / "quota"
    mock.write_text(f"#!/bin/sh\ncat <<END\n{QUOTA}END\nexit 1\n")
    mock.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    engine = Engine(kind="builtin", path="", sha256="", apis=[])
    stack = Stack(engine=engine, scratch="/scratch/me", filesystem="xfs", mount_point="/scratch")

    refuse_over_quota(stack, 2 << 20)
    with pytest.raises(InputError, match=r"needs 3 MiB .* quota leaves 2 MiB"):
        refuse_over_quota(stack, 3 << 20)


@pytest.mark.parametrize(
    ("figures", "room"),
    [
        ("100 0 0 12 500 600", 588),
        ("100 0 0 12 0 0", None),
        ("5000* 4000 0 6days 12 20 0", 8),
        ("5000* 4000 0 23:59 30* 20 40 none", 10),
    ],
)
def test_files_in_a_quota_report(figures, room):
    assert room_in_quota_report(f"{QUOTA}  /work {figures}\n", "/work", files=True) == room


def test_files_in_a_mmlsquota_report():
    header = GPFS_HEADER.replace("\n", "filesUsage:filesQuota:filesLimit:\n")
    row = "mmlsquota:user:0:1:::fs:USR:1001:me:10:20:30:0:none:7:50:100:\n"
    assert room_in_mmlsquota_report(header + row, files=True) == 93
