"""What the runtime is told through the environment, so that stored commands hold no paths."""

import csv
import io
import string
from collections.abc import Iterable, Mapping
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.model.plan import IMAGE_VARIABLE
from iorig.system.apptainer.build import is_confined_root
from iorig.system.apptainer.runtime import SINGULARITY, find_runtime

OWN_MPI = "image"

# These would keep hints and PMIx from the ranks, or the ranks of one node from each other.
_ISOLATING = ("CLEANENV", "COMPAT", "CONTAIN", "CONTAINALL", "OCI")
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"))


def image_environment(
    environment: Mapping[str, str], site: Site, image: str, folders: Iterable[Path] = ()
) -> dict[str, str]:
    """For a command that starts the image, in which `folders` are to be writable."""
    runtime = find_runtime(environment)
    prefix = runtime.prefix
    dropped = {"LD_PRELOAD", *(f"{prefix}_{option}" for option in _ISOLATING)}
    kept = {
        name: value
        for name, value in runtime.own_variables(environment).items()
        if name not in dropped
    }
    ours = {IMAGE_VARIABLE: image}
    if is_confined_root():
        ours[f"{prefix}_USERNS"] = "1"
    if runtime.name == SINGULARITY:
        # From 4.0 a site can make OCI mode the default, which isolates as COMPAT does.
        ours["SINGULARITY_NO_OCI"] = "1"
    # mpirun meets its ranks there.
    temporary = [
        Path(folder).absolute()
        for folder in [kept.get("TMPDIR")]
        if folder and Path(folder).is_dir()
    ]
    mpi = host_mpi(site, environment)
    binds = _listed(site, "image_binds", environment)
    additions = {
        (f"{prefix}_MOUNT", "\n"): _mounts([*folders, *temporary]),
        (f"{prefix}_BIND", ","): ",".join([f"{mpi}:{mpi}:ro", *binds] if mpi else binds),
        (f"{prefix}_CONTAINLIBS", ","): ",".join(_libraries(site, environment)),
        (f"{prefix}ENV_LD_LIBRARY_PATH", ":"): f"{mpi}/lib:{mpi}/lib64" if mpi else "",
        (f"{prefix}ENV_PREPEND_PATH", ":"): f"{mpi}/bin" if mpi else "",
    }
    for (name, separator), addition in additions.items():
        if addition:
            ours[name] = separator.join(filter(None, [addition, kept.get(name)]))
    if mpi and "OPAL_PREFIX" in kept:
        ours[f"{prefix}ENV_OPAL_PREFIX"] = kept["OPAL_PREFIX"]
    # Otherwise every rank repeats the same remarks.
    return {f"{prefix}_QUIET": "1"} | kept | ours


def host_mpi(site: Site, environment: Mapping[str, str]) -> Path | None:
    """The prefix of the host's MPI, where the site puts that in place of the image's."""
    setting = _setting(site, "image_mpi", environment)
    if setting in ("", OWN_MPI):
        return None
    prefix = Path(setting)
    if not (prefix.is_absolute() and prefix.is_dir()):
        raise InputError(
            f"image_mpi of site {site.name} is {setting!r}. Give the folder in which the host's "
            f"MPI is installed, or `{OWN_MPI}` for the image's own."
        )
    if prefix in _SYSTEM_PREFIXES:
        raise InputError(
            f"image_mpi of site {site.name} is {prefix}, which would hide the image's own system. "
            "List the MPI's libraries in image_libraries instead."
        )
    return prefix


def _mounts(paths: Iterable[Path]) -> str:
    """A value for APPTAINER_MOUNT, which unlike APPTAINER_BIND can hold any path."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        ("type=bind", f"source={path}", f"destination={path}") for path in dict.fromkeys(paths)
    )
    return text.getvalue().rstrip("\n")


def _libraries(site: Site, environment: Mapping[str, str]) -> list[str]:
    libraries = _listed(site, "image_libraries", environment)
    for library in libraries:
        if not (Path(library).is_absolute() and Path(library).is_file()):
            raise InputError(
                f"image_libraries of site {site.name} names {library}, which is not a file here. "
                "Give whole paths, separated by commas."
            )
    return libraries


def _listed(site: Site, name: str, environment: Mapping[str, str]) -> list[str]:
    entries = _setting(site, name, environment).replace("\n", ",").split(",")
    return [entry.strip() for entry in entries if entry.strip()]


def _setting(site: Site, name: str, environment: Mapping[str, str]) -> str:
    return string.Template(site.parameters.get(name, "")).safe_substitute(environment).strip()
