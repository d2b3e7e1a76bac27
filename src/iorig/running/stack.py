"""Observes the software and storage of the machine on which this is called."""

import hashlib
import platform
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Image, Manifest, Stack
from iorig.model.plan import Configuration, Plan
from iorig.model.program import Programs, program_of
from iorig.running.machines import SPACK_LOCK, Host, InImage
from iorig.running.scratch import check_scratch, inode_shortfall, scratch_path, space_shortfall
from iorig.system.environment import Environment, site_environment
from iorig.system.lustre import client_version, ost_bandwidth_limit
from iorig.system.mounts import mount_of
from iorig.system.version import VERSION
from iorig.system.warning import warn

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
    manifest: Manifest, plan: Plan, needed_bytes: int, run_path: Path | None, programs: Programs
) -> Stack:
    """Refuses a machine that cannot run the plan, and writes nothing."""
    host = Host(site_environment(manifest.site))
    configurations = list(plan.configurations(runnable_only=True))
    _check_preload(configurations, host.environment)
    image = _image(manifest, configurations, host)
    main = image if image and all(each.uses_image for each in configurations) else host
    lock = main.spack_lock
    versions = _versions(main.mpirun_says, lock)
    if image:
        versions["apptainer"] = image.runtime_version
        versions["mpi in the image"] = _mpi_named_in(image.mpirun_says)
    scratch = scratch_path(manifest, main.environment)
    check_scratch(scratch, run_path)
    if shortfall := space_shortfall(scratch, needed_bytes) or inode_shortfall(scratch, plan):
        raise InputError(shortfall)
    filesystem, mount_point = mount_of(scratch)
    if filesystem == "lustre" and (client := client_version()):
        versions["lustre"] = client
    stack = Stack(
        scratch=str(scratch),
        filesystem=filesystem,
        mount_point=mount_point,
        ost_bytes_per_s=ost_bandwidth_limit(main.environment) if filesystem == "lustre" else 0,
        link_bytes_per_s=int(host.environment.get("IORIG_LINK_BANDWIDTH") or 0),
        image=Image(path=str(image.path), sha256=file_sha256(image.path)) if image else None,
        versions=versions,
        spack_lock_sha256=hashlib.sha256(lock).hexdigest() if lock else "",
        environment={
            name: value
            for name, value in sorted(main.environment.items())
            if _TUNING_VARIABLE.match(name)
        },
    )
    for name in dict.fromkeys(each.program for each in configurations):
        own = [each for each in configurations if each.program == name]
        stack = program_of(own[0], programs).observe(stack, own, manifest.settings, host, image)
    return stack


def mpi_version(environment: Environment) -> str:
    return _mpi_named_in(Host(environment).mpirun_says)


def working_directories(configurations: Iterable[Configuration]) -> list[Path]:
    return list({Path(each.directory): None for each in configurations if each.directory})


def _image(manifest: Manifest, configurations: list[Configuration], host: Host) -> InImage | None:
    folders = working_directories(configurations)
    for folder in folders:
        if not folder.is_dir():
            raise InputError(
                f"the commands are to run in {folder}, and site {manifest.site.name} has no such "
                "folder. Name another with --set directory=PATH."
            )
    if manifest.settings.image:
        path = Path(manifest.settings.image).resolve()
        return InImage(path, manifest.site, host.environment, folders)
    if any(each.uses_image for each in configurations):
        raise InputError(
            "this recipe runs in an image. Build one (iorig image build builtin --out "
            "iorig.sif), and give it with --image."
        )
    return None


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
    warn(lost)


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
