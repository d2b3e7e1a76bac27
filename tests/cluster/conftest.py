import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from cluster_fixture import RunningCluster, docker
from support import exported, iorig, iorig_json, wait_until, write_recipe


@dataclass
class Study:
    """Two arms on two nodes. Each rank runs `before` in its launch's folder, then the engine."""

    folder: Path
    cluster: RunningCluster

    def define(self, *, rounds, before=":", nodes=2):
        engine = '"$$IORIG_ENGINE" -a POSIX -w -t 4k -b 4k -k -o "$$IORIG_DATA/data"'
        self.rounds = rounds
        self.run = self.folder / "run"
        self.recipe = write_recipe(
            self.folder / "study.xml",
            nodes=nodes,
            tasks="$nodes",
            taskspernode=1,
            point="nodes",
            command=f"$launcher sh -c '{before.replace('$', '$$')}; exec \"$$@\"' sh {engine}",
        )
        options = ["--site=testbed", f"--rounds={rounds}", "--no-report"]
        self.command = ["run", self.recipe, *options, "--out", self.run]

    def start(self, *options):
        command = ["iorig", *map(str, self.command), *options]
        self.log = self.folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def end(self):
        """The exit status and output of the started run, which must come within a bounded time."""
        status = self.process.wait(timeout=240)
        assert "Traceback" not in self.log.read_text()
        return status, self.log.read_text()

    def wait_for_file(self, name):
        """Returns with the run directory up to date."""
        find = f"find /home/bench/.iorig/runs -name {name} 2>/dev/null; sleep 0.3"
        login = self.cluster.container("login")

        def has_come():
            assert self.process.poll() is None, self.log.read_text()
            return docker("exec", login, "sh", "-c", find)

        wait_until(has_come, seconds=240)
        self.status()

    def status(self):
        return iorig_json("status", self.run)

    def allocations(self):
        records = [json.loads(file.read_text()) for file in self.run.glob("allocations/*.json")]
        return sorted(records, key=lambda each: each["started"])

    def outcomes(self, pattern="*"):
        files = self.run.glob(f"launches/*/{pattern}/outcome.json")
        return {file.parent.name: file.read_text() for file in files}

    def finish(self, *options):
        iorig(*self.command, *options)

    def assert_every_round_counts_once(self):
        paired = [row for row in exported(self.run) if "unpaired" not in row["flags"]]
        found = sorted((int(row["round"]), row["arm"]) for row in paired)
        assert found == [(number, arm) for number in range(1, self.rounds + 1) for arm in "ab"]


@pytest.fixture
def study(testbed, tmp_path):
    study = Study(tmp_path, testbed)
    yield study
    if hasattr(study, "process") and study.process.poll() is None:
        study.process.terminate()
        study.process.wait()
