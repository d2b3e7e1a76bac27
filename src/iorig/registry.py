"""Finds programs and studies by name. Each module of their packages is one."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from iorig.model.program import Programs
from iorig.report.study import Studies


@cache
def programs() -> Programs:
    return {name: module.PROGRAM for name, module in _modules("programs").items()}


@cache
def studies() -> Studies:
    return {name: module.STUDY for name, module in _modules("studies").items()}


def _modules(package: str) -> dict[str, ModuleType]:
    """By the name that a recipe gives them, which has hyphens for underscores."""
    parent = importlib.import_module(f"iorig.{package}")
    return {
        each.name.replace("_", "-"): importlib.import_module(f"{parent.__name__}.{each.name}")
        for each in pkgutil.iter_modules(parent.__path__)
        if not each.name.startswith("_")
    }
