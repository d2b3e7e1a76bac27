"""Finds the two engines, and chooses between them."""

import re
import shutil
import sysconfig
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import STAND_IN, Engine, EngineKind, Settings
from iorig.system.environment import Environment, output_of

PROGRAMS: dict[EngineKind, str] = {"ior": "ior", "builtin": "iorig-bench"}
HOW_TO_GET: dict[EngineKind, str] = {
    "ior": "spack env activate environments/current && spack install (docs/how-to/spack.md)",
    "builtin": "install a C compiler, MPI and libyaml's headers, then install iorig again "
    "(in a checkout: make -B setup)",
}
HOW_TO_ADD_ADIOS2 = "in a checkout: make adios2 (docs/reference/adios2-backend.md)"
_HOW_TO_BUILD: dict[EngineKind, str] = {
    "ior": "iorig image build current --out FILE (docs/how-to/images.md)",
    "builtin": "iorig image build builtin --out FILE",
}
_API_LIST = re.compile(r"API for I/O \[(\w+(?:\|\w+)*)\]", re.ASCII)
_MODULE = re.compile(r"^Module (\w+)\s*$", re.MULTILINE | re.ASCII)
_ONLY_IN_IOR_4 = "warningAsErrors"
# A backend of IOR 4, by one of its options.
_OPTION_OF = {
    "POSIX": b"posix.odirect",
    "MPIIO": b"mpiio.useFileView",
    "HDF5": b"hdf5.collectiveMetadata",
    "NCMPI": b"ncmpi.showHints",
}


def find_engine(kind: EngineKind, environment: Environment) -> Engine | None:
    """The engine as its own help describes it, which needs no MPI launch."""
    beside_us = shutil.which(PROGRAMS[kind], path=sysconfig.get_path("scripts"))
    on_path = shutil.which(PROGRAMS[kind], path=environment["PATH"])
    found = (beside_us or on_path) if kind == "builtin" else on_path
    if found is None:
        return None
    path = Path(found).resolve()
    help_text = output_of([found, "-h"], environment)
    engine = describe_engine(kind, str(path), file_sha256(path), help_text)
    if not engine.apis and "error while loading shared libraries" not in help_text:
        return _as_ior_4_names_itself(engine)
    if engine.apis and not _API_LIST.search(help_text) and _accepts(found, "NCMPI", environment):
        return replace(engine, apis=[*engine.apis, "NCMPI"])
    return engine


def describe_engine(kind: EngineKind, path: str, sha256: str, help_text: str) -> Engine:
    listed, modules = _API_LIST.search(help_text), _MODULE.findall(help_text)
    runtime = re.search(r"\(runtime: PDI ([^)]+)\)", help_text)
    # IOR 3.3 prints its list from a dead stack buffer. Its MPIIO, built by default, has no module.
    apis = listed[1].split("|") if listed else [*modules, "MPIIO"] if modules else []
    return Engine(
        kind=kind,
        path=path,
        sha256=sha256,
        apis=list(dict.fromkeys(apis)),
        pdi_runtime=runtime[1] if runtime else "",
        release=4 if _ONLY_IN_IOR_4 in help_text else 3,
    )


def _as_ior_4_names_itself(engine: Engine) -> Engine:
    """IOR 4 starts MPI before it prints its help, which many login nodes do not allow."""
    program = Path(engine.path).read_bytes()
    if _ONLY_IN_IOR_4.encode() not in program:
        return engine
    apis = [api for api, option in _OPTION_OF.items() if option in program]
    return replace(engine, apis=apis, release=4)


def _accepts(program: str, api: str, environment: Environment) -> bool:
    """IOR 3.3 refuses an API before it starts MPI, and this size before it touches a file."""
    said = output_of([program, "-a", api, "-t", "1"], environment)
    return "unrecognized i/o api" not in said.lower()


def lacking_apis(engine: Engine, apis: set[str]) -> list[str]:
    offered = {api.upper() for api in engine.apis}
    return sorted(api for api in apis if api.upper() not in offered)


def how_to_get(kind: EngineKind, apis: Collection[str], *, in_image: bool) -> str:
    if in_image:
        return _HOW_TO_BUILD[kind]
    lacks_adios2 = kind == "builtin" and "ADIOS2" in map(str.upper, apis)
    return HOW_TO_ADD_ADIOS2 if lacks_adios2 else HOW_TO_GET[kind]


def choose_engine(
    found: dict[EngineKind, Engine | None],
    apis: set[str],
    settings: Settings,
    image: Path | None = None,
) -> Engine:
    """The first that has every API, or else the first that has some: see availability.py."""
    kinds = list(PROGRAMS) if settings.engine == "auto" else [settings.engine]
    objections = {kind: _objection(found[kind], apis, settings) for kind in kinds}
    usable = [engine for kind in kinds if (engine := found[kind]) and not objections[kind]]
    if not usable:
        where = f" in the image {image}" if image else ""
        lines = (
            f"\n  {PROGRAMS[kind]} {objections[kind]}."
            f"\n    To get it: {how_to_get(kind, apis, in_image=bool(image))}"
            for kind in kinds
        )
        raise InputError(f"no engine{where} can run this recipe:{''.join(lines)}")
    complete = [engine for engine in usable if not lacking_apis(engine, apis)]
    chosen = (usable if settings.skip_unavailable else complete or usable)[0]
    if chosen.kind == "ior" or "ior" not in kinds or not (ior := found["ior"]):
        return chosen
    reason = objections["ior"] or (
        f"{_lacks(ior, apis)}. For the arms that it can run, add --skip-unavailable"
    )
    return replace(chosen, passed_over=f"The built-in engine runs, as ior {reason}.")


def _objection(engine: Engine | None, apis: set[str], settings: Settings) -> str:
    if not engine:
        return "is not on the PATH"
    if not engine.apis:
        return f"does not start: try `{engine.path} -h`"
    if apis and len(lacking_apis(engine, apis)) == len(apis):
        return _lacks(engine, apis)
    if settings.scale == "full" and settings.engine == "auto" and engine.pdi_runtime == STAND_IN:
        return "holds the PDI stand-in, which the full scale takes only with --engine builtin"
    return ""


def _lacks(engine: Engine, apis: set[str]) -> str:
    lacking = ", ".join(lacking_apis(engine, apis))
    return f"({engine.path}) lacks {lacking}; it has {', '.join(engine.apis)}"
