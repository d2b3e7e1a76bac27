"""Looks at the machine, and keeps account of what it could and could not tell."""

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from iorig.model.errors import InputError, unknown_name
from iorig.model.scheduler import SchedulerError
from iorig.schedulers.slurm import commands as slurm
from iorig.system import lustre
from iorig.system.paths import typed_path
from iorig.tools.siteinit.externals import (
    Externals,
    found_by_spack,
    has_python_headers,
    library,
    owner_of,
    version_of,
)
from iorig.tools.siteinit.fabrics import FABRICS, TCP, Fabric, detect_fabric

_MPI_LIBRARIES = ["openmpi", "mpich"]
_SYSTEM_PROGRAMS = ["hdf5", "python", "cmake", "git", "gmake", "pkgconf"]
_OLDEST_PMIX_OF_OPEN_MPI_5 = (4, 2, 4)
_LONGEST_JOB_S = 3600
_CRAY = "cray_shasta"
_MPIRUN = "mpirun -np $tasks --map-by ppr:$taskspernode:node --bind-to core"


@dataclass
class Machine:
    has_slurm: bool
    has_lustre: bool = False
    fabric: Fabric | None = None
    settings: dict[str, str] = field(default_factory=dict)
    """Parameters of platform.xml, as JUBE reads them."""
    required: Externals = field(default_factory=dict)
    """Spack must use these, and may not build them."""
    offered: Externals = field(default_factory=dict)
    system: Externals = field(default_factory=dict)
    """For the builtin environment alone. The others pin their own."""
    found: list[str] = field(default_factory=list)
    open_points: list[str] = field(default_factory=list)


def survey(partition: str | None, scratch: str | None, fabric: str | None) -> Machine:
    machine = Machine(has_slurm=shutil.which("sinfo") is not None)
    if not machine.has_slurm and (partition or fabric):
        raise InputError(
            "--partition and --fabric describe a cluster, and Slurm's sinfo is not on the PATH. "
            "Run this on the login node."
        )
    _choose_scratch(machine, scratch)
    if machine.has_slurm:
        _ask_slurm(machine, partition or os.environ.get("SBATCH_PARTITION"))
        _choose_launcher(machine)
        _choose_fabric(machine, fabric)
    else:
        machine.open_points.append("No Slurm (sinfo is not on the PATH): the site is one machine.")
    _ask_lustre(machine)
    _ask_spack(machine)
    return machine


def _choose_scratch(machine: Machine, given: str | None) -> None:
    scratch = given or ("$SCRATCH" if os.environ.get("SCRATCH") else "")
    if not scratch:
        mounts = [m.mountpoint for m in psutil.disk_partitions(all=True) if m.fstype == "lustre"]
        hint = f" Lustre is mounted at {', '.join(mounts)}." if mounts else ""
        machine.open_points.append(
            f"Set `scratch` in platform.xml to a folder on the file system under test.{hint}"
        )
        return
    path = typed_path(os.path.expandvars(scratch)).absolute()
    if not scratch.isprintable():
        raise InputError(f"the scratch path {scratch!r} holds a character that XML cannot store")
    if not (path if path.exists() else path.parent).is_dir():
        raise InputError(f"the scratch path {path} is not a folder. Give another --scratch.")
    # A variable stays one, so that the site serves other users too.
    machine.settings["scratch"] = (scratch if "$" in scratch else str(path)).replace("$", "$$")
    targets = lustre.ost_count(path) if lustre.is_lustre(path) else None
    machine.found.append(
        f"scratch space {path}" + (f", on {targets} Lustre OSTs" if targets else "")
    )


def _ask_slurm(machine: Machine, wanted: str | None) -> None:
    machine.required["slurm"] = []
    try:
        version = slurm.version()
        # The word may carry a packager's suffix, which Spack would not parse.
        number = re.split(r"[^\d.]", version)[0].strip(".")
        machine.required["slurm"] = [owner_of("sinfo", "slurm", number)]
        machine.found.append(f"Slurm {version}")
        partitions = {each.name: each for each in slurm.partitions()}
    except SchedulerError as error:
        machine.settings["partition"] = wanted or ""
        machine.open_points.append(
            f"Set `partition`, `max_nodes` and `max_tasks_per_node` in platform.xml: {error}"
        )
    else:
        _choose_partition(machine, partitions, wanted)
    machine.open_points.append(
        "In platform.xml, set `account` and `qos` if jobs need them, and `peak_mib_s` for "
        "estimates of node-hours."
    )


def _choose_partition(
    machine: Machine, partitions: dict[str, slurm.Partition], wanted: str | None
) -> None:
    # Under PrivateData, sinfo may show none.
    if wanted and ("," in wanted or not partitions):
        machine.settings["partition"] = wanted
        machine.open_points.append("Set `max_nodes` and `max_tasks_per_node` in platform.xml.")
        return
    if wanted and wanted not in partitions:
        raise unknown_name("partition", wanted, partitions)
    likely = [each for each in partitions.values() if each.is_default or len(partitions) == 1]
    chosen = partitions[wanted] if wanted else next(iter(likely), None)
    if chosen is None:
        machine.open_points.append(
            "Set `partition` in platform.xml: Slurm has no default one among "
            f"{', '.join(partitions) or 'those it shows you'}."
        )
        return
    machine.settings |= {
        "partition": chosen.name,
        "max_nodes": str(chosen.nodes or ""),
        "max_tasks_per_node": str(chosen.cpus_per_node or ""),
    }
    if chosen.time_limit_s and chosen.time_limit_s < _LONGEST_JOB_S:
        machine.settings["time_limit"] = f"0:{chosen.time_limit_s // 60:02}:00"
    others = [name for name in partitions if name != chosen.name]
    machine.found.append(
        f"partition {chosen.name}: {chosen.nodes} nodes of up to {chosen.cpus_per_node} CPUs"
        + (f" (--partition also takes {', '.join(others)})" if others else "")
    )


def _choose_launcher(machine: Machine) -> None:
    try:
        types = slurm.mpi_types()
    except InputError as error:
        machine.open_points.append(f"Check `mpi` in platform.xml: {error}")
        return
    machine.found.append(f"srun --mpi takes {', '.join(types) or 'nothing'}")
    if _CRAY in types and _is_cray():
        machine.settings["mpi"] = _CRAY
        other = "set `mpi` to pmix" if "pmix" in types else "make `launcher` its mpirun"
        machine.open_points.append(
            f"`mpi` in platform.xml is {_CRAY}, for Cray MPICH. For Open MPI, which the Spack "
            f"environments and images hold, {other}."
        )
        if "pmix" in types:
            _find_pmix(machine)
        return
    if "pmix" in types:
        _find_pmix(machine)
        return
    machine.settings |= {"launcher": _MPIRUN, "mpi": "pmi2" if "pmi2" in types else "none"}
    machine.open_points.append(
        "srun has no PMIx, so `launcher` in platform.xml is Open MPI's mpirun. For another MPI, "
        "change it."
    )


def _is_cray() -> bool:
    """Every Slurm lists cray_shasta, so the list alone says nothing."""
    if any(name in os.environ for name in ("CRAY_MPICH_DIR", "CRAYPE_VERSION")):
        return True
    try:
        return slurm.default_mpi_type() == _CRAY
    except InputError:
        return False


def _find_pmix(machine: Machine) -> None:
    # A process must not load two copies of hwloc or libevent, so the three go together.
    found = {name: library(name) for name in ("pmix", "hwloc", "libevent")}
    together = {name: [each] for name, each in found.items() if each}
    if missing := [name for name in found if name not in together]:
        machine.open_points.append(
            f"pkg-config does not know {', '.join(missing)}, so Spack will build its own PMIx. To "
            "use Slurm's, install the development files or load their module, and run this again."
        )
        return
    pmix = together["pmix"][0]
    machine.found.append(pmix["spec"].replace("pmix@", "PMIx "))
    if version_of(pmix) >= _OLDEST_PMIX_OF_OPEN_MPI_5:
        machine.required |= together
        return
    machine.offered |= together
    machine.open_points.append(
        f"{pmix['spec']} is too old for Open MPI 5, for which Spack will build a newer one. Check "
        "that srun starts it: iorig doctor --selftest."
    )


def _choose_fabric(machine: Machine, wanted: str | None) -> None:
    if wanted:
        machine.fabric = FABRICS[wanted]
    elif detected := detect_fabric():
        machine.fabric, device = detected
        machine.found.append(f"network device {device}: MPI will use {machine.fabric.name}")
    else:
        machine.fabric = TCP
        machine.open_points.append(
            "This node has no RDMA device, so MPI WILL USE TCP. If the compute nodes have one, "
            "run this again with --fabric ucx or --fabric ofi."
        )
    if name := machine.fabric.library:
        external = library(name, machine.fabric.library_variants)
        machine.required[name] = [external] if external else []
        if external:
            machine.found.append(f"{external['spec']} in {external['prefix']}")
        else:
            machine.open_points.append(
                f"pkg-config does not know {name}. Load its module and run this again, or add it "
                "to packages.yaml."
            )


def _ask_lustre(machine: Machine) -> None:
    version = lustre.client_version()
    if version is None:
        machine.open_points.append("No Lustre client (lfs does not answer): no Lustre drivers.")
        return
    client = owner_of("lfs", "lustre", version)
    machine.has_lustre = True
    machine.required["lustre"] = [client]
    machine.found.append(f"Lustre client {version}")
    if not (header := Path(client["prefix"], "include/lustre/lustreapi.h")).is_file():
        machine.open_points.append(
            f"{header} is missing, and the Lustre drivers need it. Have the client's development "
            "package installed."
        )


def _ask_spack(machine: Machine) -> None:
    libraries = {name: library(name) for name in ("libyaml", "parallel-netcdf")}
    machine.system = {name: [each] for name, each in libraries.items() if each}
    try:
        compilers, programs, has_recipes = found_by_spack(
            ["openssh", *_MPI_LIBRARIES, *_SYSTEM_PROGRAMS]
        )
    except InputError as error:
        machine.open_points.append(
            f"Compilers, MPI and HDF5 were not looked for: {error}. Only the builtin environment "
            "needs them listed; for that, run this again with Spack set up."
        )
        return
    if not has_recipes:
        machine.open_points.append(
            "Spack could not get its recipes, so it cannot look for compilers, MPI or HDF5. With "
            "no internet, set IORIG_MIRROR to the folder that `make mirror` filled, and run this "
            "again."
        )
    machine.offered |= compilers
    # Otherwise Open MPI brings an ssh of its own into the view.
    if ssh := programs.pop("openssh", None):
        machine.offered["openssh"] = ssh
    # Spack also lists pyenv's shims, and interpreters against which nothing can be compiled.
    if pythons := [each for each in programs.pop("python", []) if has_python_headers(each)]:
        programs["python"] = pythons
    machine.system |= programs
    if all(name in programs for name in _MPI_LIBRARIES):
        machine.open_points.append(
            "In system/packages.yaml, keep only the MPI that HDF5 and PnetCDF were built with."
        )
    for what, externals in {
        "compiler": [each for listed in compilers.values() for each in listed],
        "MPI": [each for name in _MPI_LIBRARIES for each in programs.get(name, [])],
        "Python with headers": pythons,
        "parallel HDF5": [each for each in programs.get("hdf5", []) if "+mpi" in each["spec"]],
    }.items():
        if specs := [re.split(r"[\s+~%]", each["spec"])[0] for each in externals]:
            machine.found.append(f"{what}: {', '.join(specs)}")
        elif has_recipes:
            machine.open_points.append(
                f"Spack found no {what}, which the builtin environment needs. Load its module and "
                "run this again."
            )
