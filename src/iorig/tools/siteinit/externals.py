"""Finds installed software for Spack to use, by asking Spack and pkg-config."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from iorig.model.errors import InputError
from iorig.system.process import run_tool

# An entry under `externals:` in packages.yaml. Those of Spack's own making may hold any key.
External = dict[str, Any]
Externals = dict[str, list[External]]

_PKG_CONFIG_NAMES = {"libyaml": "yaml-0.1", "parallel-netcdf": "pnetcdf"}
_TIMEOUT_S = 900
_MIRRORED_RECIPES = "$IORIG_MIRROR/spack-packages/repos/spack_repo/builtin"


class SpackFindings(NamedTuple):
    compilers: Externals
    programs: Externals
    # Without recipes Spack recognises nothing, and yet reports no error.
    has_recipes: bool


def owner_of(program: str, package: str, version: str) -> External:
    """The package that a program on the PATH belongs to."""
    prefix = Path(shutil.which(program) or program).resolve().parent.parent
    return {"spec": f"{package}@{version}", "prefix": str(prefix)}


def library(package: str, variants: str = "") -> External | None:
    """Asks pkg-config, which knows a library only if its headers are installed too."""
    name = _PKG_CONFIG_NAMES.get(package, package)
    try:
        version = re.match(r"\d+(\.\d+)*", _output("pkg-config", "--modversion", name))
        prefix = _output("pkg-config", "--variable=prefix", name).strip()
    except InputError:
        return None
    if not version or not prefix:
        return None
    return {"spec": f"{package}@{version[0]} {variants}".strip(), "prefix": prefix}


def version_of(external: External) -> tuple[int, ...]:
    return tuple(map(int, external["spec"].partition("@")[2].split()[0].split(".")))


def has_python_headers(python: External) -> bool:
    """One that a module supplies is taken on trust."""
    return "prefix" not in python or any(Path(python["prefix"]).glob("include/python*/Python.h"))


def found_by_spack(packages: list[str]) -> SpackFindings:
    """The compilers, and those of the packages that are there, with any that Spack knew already."""
    repos = {"builtin": _MIRRORED_RECIPES} if os.environ.get("IORIG_MIRROR") else {}
    # Spack writes what it finds into the configuration in use, so that must not be the user's.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spack.yaml").write_text(json.dumps({"spack": {"specs": [], "repos": repos}}))
        spack = ("spack", "--env-dir", folder)
        _output(*spack, "compiler", "find")
        _output(*spack, "external", "find", *packages)
        configured = json.loads(_output(*spack, "config", "get", "--json", "packages"))["packages"]
        has_recipes = _succeeds(*spack, "location", "--repo", "builtin")
    known = {name: each["externals"] for name, each in configured.items() if each.get("externals")}
    compilers = {
        name: externals
        for name, externals in known.items()
        if any("compilers" in each.get("extra_attributes", {}) for each in externals)
    }
    programs = {name: known[name] for name in packages if name in known}
    return SpackFindings(compilers, programs, has_recipes)


def _succeeds(*command: str) -> bool:
    try:
        _output(*command)
    except InputError:
        return False
    return True


def _output(*command: str) -> str:
    done = run_tool(command, timeout_s=_TIMEOUT_S)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise InputError(f"`{command[0]}` failed: {cause}")
    return done.stdout
