"""Observes the software and storage of the machine on which this is called."""

import platform
import re
import shutil
from pathlib import Path

from msgspec import Struct

from iorig.errors import InputError
from iorig.model.files import file_sha256, read_record
from iorig.model.manifest import Manifest, Stack
from iorig.model.plan import Plan
from iorig.running.engines import PROGRAMS, choose_engine, find_engine
from iorig.running.environment import Environment, output_of, site_environment
from iorig.running.scratch import check_scratch, mount_of, scratch_path, space_shortfall
from iorig.version import VERSION

_TUNING_VARIABLE = re.compile(
    r"IOR_HINT__|ROMIO_|OMPI_MCA_|MPICH_|I_MPI_|HDF5_|H5FD_|PNETCDF_|UCX_|FI_|LD_PRELOAD$"
)


class _LockedPackage(Struct):
    name: str
    version: str


class _SpackLock(Struct):
    concrete_specs: dict[str, _LockedPackage] = {}


def observe_stack(
    manifest: Manifest, plan: Plan, needed_bytes: int, run_path: Path | None
) -> Stack:
    """Refuses a machine that cannot run the plan, and writes nothing."""
    environment = site_environment(manifest.site)
    apis = {each.api for each in plan.configurations(runnable_only=True) if each.uses_engine}
    engines = {kind: find_engine(kind, environment) for kind in PROGRAMS}
    engine = choose_engine(engines, apis - {""}, manifest.settings)
    scratch = scratch_path(manifest, environment)
    check_scratch(scratch, run_path)
    if shortfall := space_shortfall(scratch, needed_bytes):
        raise InputError(shortfall)
    filesystem, mount_point = mount_of(scratch)
    lock = active_spack_lock(environment)
    return Stack(
        engine=engine,
        scratch=str(scratch),
        filesystem=filesystem,
        mount_point=mount_point,
        versions=_versions(environment, lock),
        spack_lock_sha256=file_sha256(lock) if lock else "",
        environment={
            name: value
            for name, value in sorted(environment.items())
            if _TUNING_VARIABLE.match(name)
        },
    )


def active_spack_lock(environment: Environment) -> Path | None:
    folder = environment.get("SPACK_ENV")
    return lock if folder and (lock := Path(folder, "spack.lock")).is_file() else None


def mpi_version(environment: Environment) -> str:
    mpirun = shutil.which("mpirun", path=environment["PATH"])
    lines = output_of([mpirun, "--version"], environment).splitlines() if mpirun else []
    # MPICH gives its version on the second line.
    numbered = next((line for line in lines if re.search(r"\d\.\d", line)), "")
    return " ".join(re.sub(r"^\S*mpirun\S* |[()]", "", numbered).split())


def _versions(environment: Environment, lock: Path | None) -> dict[str, str]:
    packages = read_record(lock, _SpackLock).concrete_specs.values() if lock else []
    return dict(sorted((package.name, package.version) for package in packages)) | {
        "iorig": VERSION,
        "python": platform.python_version(),
        "mpi": mpi_version(environment),
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
    }
