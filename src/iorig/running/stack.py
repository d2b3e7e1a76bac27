"""Observes the software and storage of the machine on which this is called."""

import hashlib
import logging
import platform
import re
import shutil
from pathlib import Path

import msgspec
from msgspec import Struct

from iorig.model.errors import InputError
from iorig.model.manifest import Engine, Manifest, Settings, Stack
from iorig.model.plan import Configuration, Plan
from iorig.programs.ior.engines import PROGRAMS, choose_engine, find_engine
from iorig.programs.ior.mpi_io import OMPIO, ROMIO, MpiIoRequest, library_chosen_by
from iorig.running.image import Contents, look_into_image
from iorig.running.scratch import check_scratch, mount_of, scratch_path, space_shortfall
from iorig.system.apptainer.variables import image_environment
from iorig.system.environment import Environment, output_of, site_environment
from iorig.system.lustre import has_progressive_default, ost_bandwidth_limit
from iorig.system.version import VERSION

SPACK_LOCK = "spack.lock"

_TUNING_VARIABLE = re.compile(
    r"(?:APPTAINERENV_|SINGULARITYENV_)?(?:IOR_HINT__|ROMIO_|OMPI_MCA_|MPICH_|I_MPI_|HDF5_|H5FD_"
    r"|PNETCDF_|UCX_|FI_|IORIG_AGGREGATION_|IORIG_PLACEMENT_|LD_PRELOAD$)"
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
    configurations = list(plan.configurations(runnable_only=True))
    apis = {api for each in configurations for api in each.engine_apis}
    if not manifest.settings.image and any(each.uses_image for each in configurations):
        raise InputError(
            "this recipe runs in an image. Build one (iorig image build builtin --out "
            "iorig.sif), and give it with --image."
        )
    _check_preload(configurations, environment)
    contents = look_into_image(manifest, apis, environment) if manifest.settings.image else None
    if contents and contents.image.engine and all(each.uses_image for each in configurations):
        engine, lock, mpirun_says = contents.image.engine, contents.spack_lock, contents.mpirun_says
        environment = image_environment(environment, manifest.site, contents.image.path)
    else:
        engine = _native_engine(manifest.settings, apis, environment, contents)
        lock, mpirun_says = active_spack_lock(environment), _ask_mpirun(environment)
    versions = _versions(mpirun_says, lock)
    if contents:
        versions["apptainer"] = contents.apptainer_version
        versions["mpi in the image"] = _mpi_named_in(contents.mpirun_says)
    scratch = scratch_path(manifest, environment)
    check_scratch(scratch, run_path)
    if shortfall := space_shortfall(scratch, needed_bytes):
        raise InputError(shortfall)
    filesystem, mount_point = mount_of(scratch)
    if filesystem == "lustre":
        _refuse_a_size_alone(configurations, scratch)
    chooses_mpi_io = any(library_chosen_by(each.command) for each in configurations)
    return Stack(
        engine=engine,
        scratch=str(scratch),
        filesystem=filesystem,
        mount_point=mount_point,
        ost_bytes_per_s=ost_bandwidth_limit(environment) if filesystem == "lustre" else 0,
        image=contents.image if contents else None,
        versions=versions,
        spack_lock_sha256=hashlib.sha256(lock).hexdigest() if lock else "",
        environment={
            name: value
            for name, value in sorted(environment.items())
            if _TUNING_VARIABLE.match(name)
        },
        mpi_io=_mpi_io_libraries(mpirun_says, environment) if chooses_mpi_io else [],
    )


def active_spack_lock(environment: Environment) -> bytes:
    """Empty with no active environment."""
    folder = environment.get("SPACK_ENV")
    return lock.read_bytes() if folder and (lock := Path(folder, SPACK_LOCK)).is_file() else b""


def mpi_version(environment: Environment) -> str:
    return _mpi_named_in(_ask_mpirun(environment))


def _check_preload(configurations: list[Configuration], environment: Environment) -> None:
    """A library of the host is not preloaded in an image, where it may not even load."""
    in_image = {each.uses_image for each in configurations}
    has_own = any(name.endswith("ENV_LD_PRELOAD") for name in environment)
    if True not in in_image or has_own or not environment.get("LD_PRELOAD"):
        return
    lost = (
        f"LD_PRELOAD ({environment['LD_PRELOAD']}) does not reach ranks in an image. "
        "Unset it, or give them their own with APPTAINERENV_LD_PRELOAD."
    )
    if False in in_image:
        raise InputError(f"the arms would differ in more than the image: {lost}")
    logging.getLogger(__name__).warning("warning: %s", lost)


def _refuse_a_size_alone(configurations: list[Configuration], scratch: Path) -> None:
    setting = next(filter(None, map(_size_alone, configurations)), "")
    if setting and has_progressive_default(scratch if scratch.exists() else scratch.parent):
        raise InputError(
            f"the default layout of {scratch} is progressive, and {setting} alone would replace "
            "it with one stripe. Set stripeCount too."
        )


def _size_alone(configuration: Configuration) -> str:
    """The setting that gives a stripe size, if nothing gives a count."""
    if configuration.parameters.get("stripeCount", "0") != "0":
        return ""
    if configuration.parameters.get("stripeSize", "0") != "0":
        return "stripeSize"
    hints = MpiIoRequest.of(configuration.command, None).hints
    return "striping_unit" if "striping_unit" in hints and "striping_factor" not in hints else ""


def _mpi_io_libraries(mpirun_says: str, environment: Environment) -> list[str]:
    if re.search(r"HYDRA|Intel\(R\) MPI", mpirun_says):
        return [ROMIO]
    version = re.search(r"\(Open MPI\) (\d\S*)", mpirun_says)
    ompi_info = shutil.which("ompi_info", path=environment["PATH"])
    said = output_of([ompi_info, "--parsable"], environment) if version and ompi_info else ""
    # The ompi_info on the PATH may be another MPI's, as when the ranks run in an image.
    if not version or f"ompi:version:full:{version[1]}\n" not in said:
        return []
    return [name for name in (OMPIO, ROMIO) if f"mca:io:{name}" in said]


def _native_engine(
    settings: Settings, apis: set[str], environment: Environment, contents: Contents | None
) -> Engine:
    engines = {kind: find_engine(kind, environment) for kind in PROGRAMS}
    if not (contents and contents.image.engine):
        return choose_engine(engines, apis, settings)
    kind = contents.image.engine.kind
    try:
        return choose_engine(engines, apis, msgspec.structs.replace(settings, engine=kind))
    except InputError as error:
        raise InputError(
            f"the arms outside the image must run the same engine as those inside it, "
            f"{PROGRAMS[kind]} (--engine chooses). Outside, {error}"
        ) from error


def _ask_mpirun(environment: Environment) -> str:
    mpirun = shutil.which("mpirun", path=environment["PATH"])
    return output_of([mpirun, "--version"], environment) if mpirun else ""


def _mpi_named_in(mpirun_says: str) -> str:
    # MPICH gives its version on the second line.
    numbered = next((line for line in mpirun_says.splitlines() if re.search(r"\d\.\d", line)), "")
    return " ".join(re.sub(r"^\S*mpirun\S* |[()]", "", numbered).split())


def _versions(mpirun_says: str, lock: bytes) -> dict[str, str]:
    try:
        packages = msgspec.json.decode(lock or b"{}", type=_SpackLock).concrete_specs.values()
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"the {SPACK_LOCK} of the active environment is damaged ({error}). "
            "Restore it from a copy."
        ) from error
    return dict(sorted((package.name, package.version) for package in packages)) | {
        "iorig": VERSION,
        "python": platform.python_version(),
        "mpi": _mpi_named_in(mpirun_says),
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
    }
