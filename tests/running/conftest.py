import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import iorig, iorig_json, write_recipe


@pytest.fixture(scope="session")
def engine_output(tmp_path_factory):
    """What the engine printed once. Tests of ordering and resuming replay it, to be quick."""
    folder = tmp_path_factory.mktemp("engine")
    with (folder / "output").open("w") as output:
        subprocess.run(["iorig-bench", "-o", folder / "data"], stdout=output, check=True)
    return folder / "output"


@dataclass
class Study:
    """Two arms at two points. A launch writes a file, runs $HOOK, and notes itself in a journal."""

    recipe: Path
    out: Path
    scratch: Path
    journal: Path

    def arguments(self, *more):
        places = ["--out", self.out, "--scratch", self.scratch]
        return ["run", self.recipe, *places, "--no-report", *more]

    def run(self, *more, hook="", **options):
        options.setdefault("env", os.environ | {"HOOK": hook})
        return iorig(*self.arguments(*more), **options)

    def start(self, *more, hook=""):
        return subprocess.Popen(
            ["iorig", *map(str, self.arguments(*more))],
            env=os.environ | {"HOOK": hook},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def status(self, **options):
        return iorig_json("status", self.out, **options)

    def launched(self):
        """(point, round, attempt, arm) in the order of starting."""
        lines = self.journal.read_text().splitlines() if self.journal.exists() else []
        words = [line.replace(".", "-").split("-") for line in lines]
        return [(int(each[1]), int(each[3]), int(each[4]), int(each[6])) for each in words]


@pytest.fixture
def study(tmp_path, engine_output):
    journal = tmp_path / "journal"
    command = (
        f'basename "$$IORIG_DATA" >>{journal}; echo data >"$$IORIG_DATA/file"; '
        f'ARM=$arm; eval "$$HOOK"; cat {engine_output}'
    )
    recipe = write_recipe(tmp_path / "study.xml", command=command, point="size", size="1,2")
    return Study(recipe, tmp_path / "run", tmp_path / "scratch", journal)
