"""Finds the two engines, and chooses between them."""

import re
import shutil
import sysconfig
from pathlib import Path

from iorig.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import STAND_IN, Engine, EngineKind, Settings
from iorig.running.environment import Environment, output_of

PROGRAMS: dict[EngineKind, str] = {"ior": "ior", "builtin": "iorig-bench"}
HOW_TO_GET: dict[EngineKind, str] = {
    "ior": "spack env activate environments/eocoe2 && spack install (docs/spack.md)",
    "builtin": "install a C compiler and MPI, then install iorig again (in a checkout: make setup)",
}
HOW_TO_GET_ADIOS2: dict[EngineKind, str] = {
    "ior": "spack env activate environments/current && spack install (docs/spack.md)",
    "builtin": "in a checkout: make adios2 (docs/adios2-backend.md)",
}
_HOW_TO_BUILD: dict[EngineKind, str] = {
    "ior": "iorig image build eocoe2 --out FILE (docs/images.md)",
    "builtin": "iorig image build builtin --out FILE",
}


def find_engine(kind: EngineKind, environment: Environment) -> Engine | None:
    """The engine as its own help describes it, which needs no MPI launch."""
    beside_us = shutil.which(PROGRAMS[kind], path=sysconfig.get_path("scripts"))
    on_path = shutil.which(PROGRAMS[kind], path=environment["PATH"])
    found = (beside_us or on_path) if kind == "builtin" else on_path
    if found is None:
        return None
    path = Path(found).resolve()
    return describe_engine(
        kind, str(path), file_sha256(path), output_of([found, "-h"], environment)
    )


def describe_engine(kind: EngineKind, path: str, sha256: str, help_text: str) -> Engine:
    apis = re.search(r"API for I/O \[([^\]]*)\]", help_text)
    runtime = re.search(r"\(runtime: PDI ([^)]+)\)", help_text)
    return Engine(
        kind=kind,
        path=path,
        sha256=sha256,
        apis=apis[1].split("|") if apis else [],
        pdi_runtime=runtime[1] if runtime else "",
    )


def choose_engine(
    found: dict[EngineKind, Engine | None],
    apis: set[str],
    settings: Settings,
    image: Path | None = None,
) -> Engine:
    objections = []
    for kind in PROGRAMS if settings.engine == "auto" else [settings.engine]:
        engine = found[kind]
        objection = _objection(engine, apis, settings) if engine else "is not on the PATH"
        if engine and not objection:
            return engine
        how = (_HOW_TO_BUILD if image else HOW_TO_GET)[kind]
        if not image and "ADIOS2" in {api.upper() for api in apis}:
            how = HOW_TO_GET_ADIOS2[kind]
        objections.append(f"  {PROGRAMS[kind]} {objection}.\n    To get it: {how}")
    where = f" in the image {image}" if image else ""
    raise InputError("\n".join([f"no engine{where} can run this recipe:", *objections]))


def _objection(engine: Engine, apis: set[str], settings: Settings) -> str:
    if not engine.apis:
        return f"does not start: try `{engine.path} -h`"
    offered = {api.upper() for api in engine.apis}
    if lacking := sorted(api for api in apis if api.upper() not in offered):
        return f"({engine.path}) lacks {', '.join(lacking)}; it has {', '.join(engine.apis)}"
    if settings.scale == "full" and settings.engine == "auto" and engine.pdi_runtime == STAND_IN:
        return "holds the PDI stand-in, which the full scale takes only with --engine builtin"
    return ""
