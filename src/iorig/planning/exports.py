"""Makes exported parameters and settings part of the stored commands, to keep them on record."""

import re
import shlex

from iorig.model.errors import InputError
from iorig.model.plan import DATA_VARIABLE, ENGINE_VARIABLE, IMAGE_VARIABLE, RECIPE_HOME_VARIABLE
from iorig.planning.settings import ENV, LIBRARY_VARIABLE, command_with, is_setting, needs_romio

Parameters = dict[str, str]

EXPORT_PREFIX = "export."
"""Before the name under which a row holds an exported value. No name in JUBE has a dot."""

_SET_BY_IORIG = {DATA_VARIABLE, ENGINE_VARIABLE, IMAGE_VARIABLE, RECIPE_HOME_VARIABLE}
_SET_BY_IORIG |= {"IORIG_ALLOCATION"}
_READ_ONLY_IN_BASH = {"BASHOPTS", "BASH_VERSINFO", "EUID", "PPID", "SHELLOPTS", "UID"}
_CHANGES_ENVIRONMENT = re.compile(
    r"(?:^|[;&\n])\s*(export|unset|source|\.|module|ml|spack load|spack env activate)[ \t]"
)


def exported_into_commands(row: Parameters) -> Parameters:
    _check_prepare(row.get("prepare", ""))
    rest = {name: text for name, text in row.items() if not name.startswith(EXPORT_PREFIX)}
    statement = _statement(_exports(row))
    settings = {name: value for name, value in row.items() if is_setting(name)}
    # The recipe's choice of MPI-IO library outranks the one that a hint would make.
    if (library := row.get(EXPORT_PREFIX + LIBRARY_VARIABLE)) and any(map(needs_romio, settings)):
        settings[ENV + LIBRARY_VARIABLE] = library
    for name in filter(row.get, ("command", "prepare")):
        rest[name] = "\n".join(filter(None, [statement, command_with(row[name], settings)]))
    return rest


def prologue_with_exports(rows: list[Parameters], site: Parameters) -> str:
    """The prologue sees the site's exported values, and cannot replace them.

    `site` has the site's parameters that are the same in every row.
    """
    exports = {name: value for row in rows for name, value in _exports(row).items()}
    common = {
        name: value
        for name, value in exports.items()
        if name in site and RECIPE_HOME_VARIABLE not in value
    }
    for name in sorted(exports.keys() - common.keys()):
        for setting in ("prologue", "scratch"):
            # As in PATH=/opt/bin:$PATH, which the exported value then replaces.
            text = re.sub(rf"\b{name}=\S*", "", site.get(setting, ""))
            if re.search(rf"\$\{{?{name}\b", text):
                raise InputError(
                    f"`{setting}` reads the exported parameter {name}, but is evaluated once for "
                    f"all configurations. Give {name} one value in the site, or read it in "
                    "`command`."
                )
    statement, prologue = _statement(common), site.get("prologue", "")
    return f"{statement}\n{prologue}\n{statement}" if statement else prologue


def _exports(row: Parameters) -> Parameters:
    return {
        name.removeprefix(EXPORT_PREFIX): value
        for name, value in sorted(row.items())
        if name.startswith(EXPORT_PREFIX)
    }


def check_exportable(name: str) -> None:
    if name in _SET_BY_IORIG:
        raise InputError(f"{name} cannot be exported, since iorig sets it for each launch")
    if name in _READ_ONLY_IN_BASH or not name.isascii():
        raise InputError(f"{name} cannot be exported, since bash does not allow that name")


def _statement(exports: Parameters) -> str:
    for name in exports:
        check_exportable(name)
    words = [f"{name}={_quoted(value)}" for name, value in exports.items()]
    return " ".join(["export", *words]) if words else ""


def _quoted(value: str) -> str:
    """All of it is text, but for the recipe's folder, which moves with the run."""
    home = f"${RECIPE_HOME_VARIABLE}"
    return f'"{home}"'.join(text and shlex.quote(text) for text in value.split(home))


def _check_prepare(prepare: str) -> None:
    in_subshell = prepare.startswith("(") and prepare.endswith(")")
    if not in_subshell and (found := _CHANGES_ENVIRONMENT.search(prepare)):
        raise InputError(
            f"`prepare` runs in a shell of its own, so its `{found[1]}` would not reach `command`. "
            'Use <parameter export="true">, or move it into `command`. If it is meant for '
            "`prepare` alone, put all of `prepare` in parentheses."
        )
