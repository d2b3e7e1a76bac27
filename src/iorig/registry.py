"""Finds programs, schedulers and studies by name. Each module of their packages is one."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from iorig.model.errors import unknown_name
from iorig.model.program import Programs
from iorig.model.scheduler import Scheduler
from iorig.report.study import Studies


@cache
def programs() -> Programs:
    return {name: module.PROGRAM for name, module in _modules("programs").items()}


@cache
def studies() -> Studies:
    return {name: module.STUDY for name, module in _modules("studies").items()}


@cache
def schedulers() -> dict[str, Scheduler]:
    return {name: module.SCHEDULER for name, module in _modules("schedulers").items()}


def scheduler(name: str) -> Scheduler:
    if name not in schedulers():
        raise unknown_name("scheduler", name, schedulers())
    return schedulers()[name]


def _modules(package: str) -> dict[str, ModuleType]:
    """By the name that a recipe gives them, which has hyphens for underscores."""
    parent = importlib.import_module(f"iorig.{package}")
    return {
        each.name.replace("_", "-"): importlib.import_module(f"{parent.__name__}.{each.name}")
        for each in pkgutil.iter_modules(parent.__path__)
        if not each.name.startswith("_")
    }
