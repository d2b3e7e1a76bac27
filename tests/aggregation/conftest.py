"""Builds the library against each MPI, once for all tests and all pytest workers."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import build_once

PROGRAMS = Path(__file__).parent / "programs"
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "UCX_TLS": "self,sm",
    # Open MPI does not free everything at exit.
    "ASAN_OPTIONS": "detect_leaks=0",
}


@dataclass(frozen=True)
class Build:
    folder: Path
    mpi: str
    sources = PROGRAMS

    @property
    def library(self):
        return self.folder / "lib" / "libiorig_aggregation.so"

    def run(self, program, *arguments, ranks=None, status=0, env=None, under=(), **options):
        """Starts `ranks` of a program; `env` reaches the ranks and not the launcher."""
        launcher = [f"mpiexec.{self.mpi}", "-n", ranks] if ranks else []
        variables = [f"{name}={value}" for name, value in (env or {}).items()]
        command = [*under, *launcher, "env", *variables, self.folder / "bin" / program, *arguments]
        done = subprocess.run(
            list(map(str, command)),
            env=os.environ | ENVIRONMENT,
            capture_output=True,
            check=False,
            **{"text": True, **options},
        )
        assert status is None or done.returncode == status, (done.stdout, done.stderr)
        return done


def _build(factory, name, mpi, *options):
    if not shutil.which(f"mpicc.{mpi}"):
        pytest.skip(f"mpicc.{mpi} is missing; run scripts/install-packages.sh aggregation")
    compiler = f"-DMPI_C_COMPILER=mpicc.{mpi}"
    folder = build_once(factory, f"aggregation-{name}", PROGRAMS, compiler, *options)
    return Build(folder, mpi)


@pytest.fixture(scope="session")
def sanitized(tmp_path_factory):
    """Open MPI, with AddressSanitizer and UndefinedBehaviorSanitizer."""
    return _build(tmp_path_factory, "sanitized", "openmpi", "-DSANITIZE=ON")


@pytest.fixture(scope="session")
def openmpi(tmp_path_factory):
    return _build(tmp_path_factory, "openmpi", "openmpi", "-DFORMATS=ON")


@pytest.fixture(scope="session")
def mpich(tmp_path_factory):
    return _build(tmp_path_factory, "mpich", "mpich")
