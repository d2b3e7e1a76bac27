"""Rows of a run with real MPI ranks."""

import pytest
from support import iorig

from iorig import read_rows
from iorig.system.units import MIB


def test_rows_of_a_run_with_cold_reads(tmp_path):
    settings = "transferSize=128k taskspernode=1 bytesPerTask=2m coldRead=evict repetitions=2"
    iorig(
        *("run", "pdi-overhead", "--engine", "builtin", "--rounds", 1, "--no-report"),
        *("--out", tmp_path / "run"),
        *(f"--set={setting}" for setting in settings.split()),
    )
    rows = read_rows(tmp_path / "run")
    assert sorted((row["arm"], row["access"], row["repetition"]) for row in rows) == [
        (arm, access, repetition)
        for arm in ("PDI", "POSIX")
        for access in ("read", "write")
        for repetition in (1, 2)
    ]
    assert len({row["pdi_runtime"] for row in rows}) == 1
    for row in rows:
        assert (row["engine"], row["api"], row["coldRead"]) == ("builtin", row["arm"], "evict")
        assert row["tasks"] * row["block_bytes"] * row["segments"] == 2 * MIB
        assert row["bw_mib_s"] * row["total_s"] == pytest.approx(2, rel=0.02)
        flags = set(row["flags"].split(";"))
        assert flags <= {"", "cached", "unsynced", "short", "noisy", "emulated"}
        assert ("unsynced" in flags) is (row["access"] == "write")
