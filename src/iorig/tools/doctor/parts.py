"""The programs and libraries that iorig can use, each with what it adds and how to get it."""

import os
import shutil
from importlib import metadata

from msgspec import Struct

from iorig.model.manifest import STAND_IN, Engine, EngineKind
from iorig.planning import jube
from iorig.programs.ior.engines import HOW_TO_ADD_ADIOS2, HOW_TO_GET, find_engine
from iorig.programs.mdtest import executables
from iorig.running.machines import Host
from iorig.running.stack import mpi_version
from iorig.system.environment import output_of

# Program, what it adds, how to get it.
_PROGRAMS = (
    ("spack", "the pinned stacks of environments/", "https://spack.io, version 1.0 or later"),
    ("sbatch", "runs on a Slurm site", "log in to the cluster, or use `iorig testbed up`"),
    ("docker", "the testbed", "https://docs.docker.com/get-docker/"),
    ("qemu-system-x86_64", "real Lustre in the testbed", "apt install qemu-system-x86"),
    ("lfs", "stripe counts and sizes", "it comes with a site's Lustre client"),
    ("apptainer", "images", "your site's module, or conda-forge's apptainer"),
    ("singularity", "running images where there is no Apptainer", "your site's module"),
)
_LIBRARIES = (
    ("matplotlib", "the report's figures", "pip install matplotlib"),
    ("darshan", "`iorig replay`", "pip install darshan"),
)


class Part(Struct, frozen=True):
    name: str
    found: str | None
    adds: str
    how_to_get: str


def installed_parts() -> list[Part]:
    environment = dict(os.environ)
    builtin, ior = find_engine("builtin", environment), find_engine("ior", environment)
    runtimes = [each.pdi_runtime for each in (ior, builtin) if each]
    real_pdi = next((each for each in runtimes if each not in ("", STAND_IN)), None)
    with_adios2 = " and ".join(e.path for e in (ior, builtin) if e and "ADIOS2" in e.apis)
    return [
        Part(
            "mpirun",
            mpi_version(environment) or None,
            "ranks",
            "your site's MPI module, or apt install openmpi-bin",
        ),
        Part("iorig-bench", _described(builtin), "runs without Spack", HOW_TO_GET["builtin"]),
        Part("ior", _described(ior), "numbers worth publishing", HOW_TO_GET["ior"]),
        Part(
            "iorig-mdbench", _metadata("builtin"), "metadata without Spack", HOW_TO_GET["builtin"]
        ),
        Part("mdtest", _metadata("ior"), "metadata figures worth publishing", HOW_TO_GET["ior"]),
        Part("PDI", real_pdi, "PDI's own overhead, not the stand-in's", HOW_TO_GET["ior"]),
        Part(
            "ADIOS2",
            f"in {with_adios2}" if with_adios2 else None,
            "the API ADIOS2",
            HOW_TO_ADD_ADIOS2,
        ),
        Part(
            "jube", _program(jube.find() or "jube"), "planning, and so every run", jube.HOW_TO_GET
        ),
        *(Part(name, _program(name), adds, how) for name, adds, how in _PROGRAMS),
        *(Part(name, _library(name), adds, how) for name, adds, how in _LIBRARIES),
    ]


def _described(engine: Engine | None) -> str | None:
    if engine is None:
        return None
    apis = [f"PDI ({engine.pdi_runtime})" if api == "PDI" else api for api in engine.apis]
    return f"{engine.path}: {', '.join(apis) or 'does not start'}"


def _metadata(kind: EngineKind) -> str | None:
    found = executables.find(kind, Host(dict(os.environ)))
    return found.path if found else None


def _program(name: str) -> str | None:
    path = shutil.which(name)
    if path is None:
        return None
    version = output_of([path, "--version"], dict(os.environ)).strip().partition("\n")[0]
    return f"{path}: {version}"


def _library(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None
