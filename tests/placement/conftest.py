"""The placement library as installed, and a build of it under the sanitizers."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support import build_once

PROGRAMS = Path(__file__).parent / "programs"
MARKER = ".iorig-stand-in"
ENVIRONMENT = {
    "ASAN_OPTIONS": "verify_asan_link_order=0",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "UCX_TLS": "self,sm",
}


@dataclass
class Stage:
    """A watched folder, and the variables under which programs run beside it."""

    folder: Path
    build: Path
    variables: dict = field(default_factory=dict)

    @property
    def watched(self):
        return self.folder / "watched"

    def start(self, *command, cwd=None, **variables):
        return subprocess.Popen(
            list(map(str, command)),
            env=os.environ | ENVIRONMENT | self.variables | variables,
            cwd=cwd or self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )

    def run(self, *command, status=0, **options):
        process = self.start(*command, **options)
        stdout, stderr = process.communicate()
        assert status is None or process.returncode == status, stdout + stderr
        assert "Sanitizer" not in stderr, stderr
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def tool(self, command, *settings, **options):
        tool = self.build / "iorig-placement"
        return self.run(tool, command, *settings, self.watched, **options)

    def calls_line(self, call, *names, settings=()):
        """Of programs/calls.c under the sanitized library."""
        paths = [name if str(name).startswith("./") else self.watched / name for name in names]
        preloading = [self.build / "iorig-placement", "run", *settings, self.watched, "--"]
        return [*preloading, self.build / "calls", call, *paths]

    def calls(self, call, *names, settings=(), **options):
        return self.run(*self.calls_line(call, *names, settings=settings), **options)

    def preloaded(self, *command, settings=(), launcher=(), **options):
        """Any program, under the installed library."""
        preloading = ["iorig-placement", "run", *settings, self.watched, "--"]
        return self.run(*launcher, *preloading, *command, **options)

    def on_mock(self, *command, **options):
        """Any program, under the installed library and the mock Lustre."""
        installed = self.run("iorig-placement", "library", LD_PRELOAD="").stdout.strip()
        preload = f"{installed}:{self.build}/libmock_lustre.so"
        variables = {"LD_PRELOAD": preload, "IORIG_PLACEMENT_UNDER": str(self.watched)}
        return self.run(*command, **variables | options)

    def targets(self):
        rows = (line.split("\t") for line in self.tool("show").stdout.splitlines()[1:])
        return {name: [int(x) for x in ids.split(",") if x != "-"] for ids, name in rows}


@pytest.fixture(scope="session")
def sanitized_placement(tmp_path_factory):
    return build_once(tmp_path_factory, "placement", PROGRAMS)


@pytest.fixture
def stage(tmp_path, sanitized_placement):
    (tmp_path / "watched").mkdir()
    return Stage(tmp_path, sanitized_placement, {"IORIG_PLACEMENT_START": "0"})


@pytest.fixture
def disks(stage):
    """Four directories as the stage's targets, marked as the study marks its own."""
    folders = [stage.folder / f"disk{index}" for index in range(4)]
    for folder in [stage.watched, *folders]:
        (folder / MARKER).mkdir(parents=True)
    stage.variables["IORIG_PLACEMENT_DIRECTORIES"] = ":".join(map(str, folders))
    stage.variables["IORIG_PLACEMENT_MIN_FREE"] = "0"
    return folders


@pytest.fixture
def mock_lustre(stage):
    """The folder that describes a mock file system: two servers of four OSTs."""
    state = stage.folder / "mock"
    state.mkdir()
    for index in range(8):
        (state / f"ost-{index}").write_text("0 0 50")
        (state / f"ost-{index}.nid").write_text(f"10.0.0.{index // 4}@tcp\n")
    stage.variables |= {
        "MOCK_LUSTRE": str(state),
        # In the order in which a call must pass through them.
        "LD_PRELOAD": f"{stage.build}/libiorig_placement.so:{stage.build}/libmock_lustre.so",
    }
    return state
