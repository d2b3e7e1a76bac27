import functools
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
}


class Engine:
    """Runs iorig-bench in a folder, on the test file `data`."""

    def __init__(self, folder):
        self.folder = folder
        self.program = "iorig-bench"
        self.place = "-o"

    def __call__(self, flags, *, tasks=1, status=0, under=(), **variables):
        launcher = ["mpirun", "--oversubscribe", "-n", str(tasks)] if tasks > 1 else []
        done = subprocess.run(
            [*launcher, *under, self.program, self.place, "data", *shlex.split(flags)],
            cwd=self.folder,
            env=os.environ | MPI_SETTINGS | variables,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def trace(self, flags, *, tasks=1, under=(), **options):
        """Each rank's system calls on its test file, without descriptors and addresses."""
        for old in self.folder.glob("trace.*"):
            old.unlink()
        # Stopping at each turn of MPI's waiting loop would take most of the time.
        script = (
            "exec strace -qq -s 0 -y -ff --seccomp-bpf -e 'trace=!sched_yield,/poll,/sleep' "
            '-o "trace.${OMPI_COMM_WORLD_RANK:-0}" "$@"'
        )
        self(flags, tasks=tasks, under=["sh", "-c", script, "sh", *under], **options)
        return [self._calls(rank) for rank in range(tasks)]

    def traced_lines(self, rank=0):
        """All of the last trace, thread by thread."""
        threads = self.folder.glob(f"trace.{rank}.*")
        return [line for thread in threads for line in thread.read_text().splitlines()]

    def _calls(self, rank):
        lines = self.traced_lines(rank)
        calls = [line for line in lines if re.search(r'["/]data(\.\d{8})?[">]', line)]
        calls = [re.sub(r"\d+<[^>]*>", "FILE", call) for call in calls if "execve" not in call]
        return [re.sub(r'0x[0-9a-f]+|""\.\.\., |AT_FDCWD<[^>]*>, | +(?= =)', "", c) for c in calls]


@pytest.fixture
def engine(tmp_path):
    return Engine(tmp_path)


@pytest.fixture(scope="session")
def preload(tmp_path_factory):
    """Builds a probe, and gives the command prefix that loads it."""

    @functools.cache
    def build(name, compiler="cc"):
        source = Path(__file__).parent / "probes" / f"{name}.c"
        library = tmp_path_factory.mktemp("probe") / f"{name}.so"
        subprocess.run([compiler, "-shared", "-fPIC", "-o", library, source], check=True)
        return ["env", f"LD_PRELOAD={library}"]

    return build


@pytest.fixture
def nodes_of(preload):
    """The command prefix that fakes nodes of so many tasks, without which -C moves nothing."""
    return lambda tasks: [*preload("fake_nodes", "mpicc"), f"TASKS_PER_NODE={tasks}"]
