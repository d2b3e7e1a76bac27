"""Finds programs and studies by name. Each module of their packages is one."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from iorig.model.program import Programs


@cache
def programs() -> Programs:
    return {name: module.PROGRAM for name, module in _modules("programs").items()}


def _modules(package: str) -> dict[str, ModuleType]:
    """By the name that a recipe gives them, which has hyphens for underscores."""
    parent = importlib.import_module(f"iorig.{package}")
    return {
        each.name.replace("_", "-"): importlib.import_module(f"{parent.__name__}.{each.name}")
        for each in pkgutil.iter_modules(parent.__path__)
        if not each.name.startswith("_")
    }
