"""The files of a new site."""

import json
from pathlib import Path
from xml.etree import ElementTree

import jinja2

from iorig.model.errors import InputError
from iorig.planning.catalogue import PLATFORM_FILE, shipped_sites
from iorig.tools.siteinit.survey import Machine


def check_target(directory: Path) -> None:
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(
            f"{directory} exists and is not an empty folder. Name a new one, or remove it first."
        )


def write_site(directory: Path, machine: Machine) -> None:
    model = shipped_sites()["slurm" if machine.has_slurm else "local"]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # JSON is YAML, and keeps any path a string.
    templates.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False)

    def render(name: str) -> str:
        return templates.get_template(f"{name}.j2").render(machine=machine)

    files = {
        PLATFORM_FILE: _platform(model / PLATFORM_FILE, machine.settings),
        "packages.yaml": render("packages.yaml"),
        "env_vars.yaml": (
            render("env_vars.yaml") if machine.fabric else (model / "env_vars.yaml").read_text()
        ),
        "system/packages.yaml": render("system.yaml"),
    }
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")


def _platform(model: Path, settings: dict[str, str]) -> str:
    """A shipped platform.xml, with its comments, and these settings filled in."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    root = ElementTree.fromstring(model.read_bytes(), parser)
    parameters = {each.get("name"): each for each in root.iter("parameter")}
    for name, value in settings.items():
        parameters[name].text = value
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        "<!-- Written by `iorig site init`, and yours to edit. See docs/reference/sites.md. -->\n"
        f"{ElementTree.tostring(root, encoding='unicode')}\n"
    )
