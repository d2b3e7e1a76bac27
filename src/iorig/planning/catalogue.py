"""Finds recipes and sites, by shipped name or by path."""

from pathlib import Path

from iorig.model.errors import InputError, unknown_name
from iorig.system.paths import typed_path
from iorig.system.resources import project_root

PLATFORM_FILE = "platform.xml"
SCALES = ("quick", "testbed", "full")


def shipped_recipes() -> dict[str, Path]:
    return {file.stem: file for file in sorted((project_root() / "recipes").glob("*.xml"))}


def shipped_sites() -> dict[str, Path]:
    platforms = sorted((project_root() / "sites").glob(f"*/{PLATFORM_FILE}"))
    return {file.parent.name: file.parent for file in platforms}


def find_recipe(name: str) -> Path:
    if shipped := shipped_recipes().get(name.lower()):
        return shipped
    path = typed_path(name)
    if path.is_file():
        return path.absolute()
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"there is no recipe file {path}. `iorig recipes` lists the shipped ones.")
    raise unknown_name("recipe", name, shipped_recipes())


def find_site(name: str) -> Path:
    if shipped := shipped_sites().get(name.lower()):
        return shipped
    path = typed_path(name)
    folder = path.parent if path.name == PLATFORM_FILE else path
    if (folder / PLATFORM_FILE).is_file():
        return folder.resolve()
    if folder.is_dir() or len(path.parts) > 1:
        raise InputError(f"{folder} has no {PLATFORM_FILE}. `iorig site init DIR` writes a site.")
    raise unknown_name("site", name, shipped_sites())
