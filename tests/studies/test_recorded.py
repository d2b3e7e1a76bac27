"""Stored runs of every study keep their export and their report, but for additions.

Each archive holds a small real run of the built-in engine, and what iorig then printed of it.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
from support import exported, iorig_json

from iorig.planning.catalogue import shipped_recipes

RECORDED = Path(__file__).parent / "recorded"


def differences(recorded, now, place=""):
    if isinstance(recorded, dict) and isinstance(now, dict):
        for key, value in recorded.items():
            yield from differences(value, now.get(key, "missing"), f"{place}.{key}")
    elif isinstance(recorded, list) and isinstance(now, list) and len(recorded) == len(now):
        for index, pair in enumerate(zip(recorded, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif now != (pytest.approx(recorded) if isinstance(recorded, float) else recorded):
        yield f"{place}: was {recorded!r}, is {now!r}"


@pytest.mark.parametrize("study", [*shipped_recipes(), "replay"])
def test_the_export_and_the_report_are_as_recorded(study, tmp_path):
    shutil.unpack_archive(RECORDED / f"{study}.tar.gz", tmp_path)
    with (tmp_path / "export.csv").open(newline="") as file:
        assert list(differences(list(csv.DictReader(file)), exported(tmp_path / "run"))) == []
    recorded = json.loads((tmp_path / "report.json").read_text())
    assert list(differences(recorded, iorig_json("report", tmp_path / "run"))) == []


def test_only_additions_pass():
    recorded = {"verdicts": [{"ratio": 1.5}]}
    assert not list(differences(recorded, {"verdicts": [{"ratio": 1.5, "metric": "total_s"}]}))
    for changed in ({}, {"verdicts": []}, {"verdicts": [{"ratio": 1.6}]}):
        assert list(differences(recorded, changed))
