"""Finds mdtest and iorig-mdbench, and chooses between them as between the two IOR engines."""

import sysconfig
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.machine import Machine
from iorig.model.manifest import EngineKind, Executable
from iorig.programs.ior.engines import how_to_get
from iorig.system.warning import warn

PROGRAMS: dict[EngineKind, str] = {"ior": "mdtest", "builtin": "iorig-mdbench"}

# mdtest starts MPI even for its help, which many login nodes do not allow.
_MISSING_LIBRARY = r"""ldd "$1" 2>/dev/null | sed -n 's/^[[:space:]]*\(.*\) => not found/\1/p'"""


def find(kind: EngineKind, machine: Machine, *, in_image: bool = False) -> Executable | None:
    name = PROGRAMS[kind]
    beside_us = str(Path(sysconfig.get_path("scripts"), name))
    found = machine.find([beside_us, name] if kind == "builtin" and not in_image else [name])
    return replace(found[0], name=name) if found else None


def choose(engine: str, machine: Machine, *, in_image: bool) -> Executable:
    """`engine` is the value of --engine."""
    objections = []
    for kind, name in PROGRAMS.items():
        if engine not in ("auto", kind):
            continue
        objection = f"{name} is not on the PATH"
        if found := find(kind, machine, in_image=in_image):
            if not (missing := machine.ask(_MISSING_LIBRARY, found.path).split()):
                return found
            objection = f"{found.path} cannot load {missing[0]}"
            if kind == "ior" and engine == "auto":
                warn(f"{objection}, so {PROGRAMS['builtin']} takes its place.")
        objections.append(
            f"\n  {objection}.\n    To get it: {how_to_get(kind, (), in_image=in_image)}"
        )
    where = " in the image" if in_image else ""
    raise InputError(f"no program{where} can measure metadata:{''.join(objections)}")


def kind_of(executable: Executable) -> EngineKind:
    return next(kind for kind, name in PROGRAMS.items() if name == executable.name)
