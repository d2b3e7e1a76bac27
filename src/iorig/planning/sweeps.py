"""`--set env.NAME` and `--set hint.NAME`. JUBE never sees them, so they suit any recipe."""

import itertools
import re

from iorig.model.errors import InputError
from iorig.planning.exports import EXPORT_PREFIX, Parameters, check_exportable
from iorig.planning.planner import is_skipped
from iorig.planning.settings import (
    ENV,
    HINT,
    HINT_VARIABLE,
    LIBRARY_VARIABLE,
    assignments_of,
    is_setting,
    library_chosen_in,
    needs_romio,
)
from iorig.planning.sizes import checked_size

_SIZE_HINT = re.compile(r"\w+_(?:buffer_size|align_size|fdomain_size)|striping_unit")


def setting_meant(typed: str) -> str:
    """The name in its one spelling, or empty if it is no setting."""
    kind, dot, name = typed.partition(".")
    prefix = kind.lower() + dot
    if not is_setting(prefix):
        return ""
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise InputError(f"--set {typed}: write a name of letters, digits and _ after {prefix}")
    if prefix == ENV:
        check_exportable(name)
        if name.startswith(HINT_VARIABLE):
            raise InputError(f"--set {typed}: write {HINT}{name.removeprefix(HINT_VARIABLE)}")
    return prefix + name


def checked_setting(name: str, text: str) -> list[str]:
    """The values as they are recorded, in which `\\,` is a comma that does not split."""
    values = _split(text)
    if name.startswith(HINT):
        for value in values:
            if re.search(r"\s", value):
                raise ValueError(f"{value!r} holds a blank, at which ROMIO would cut it")
        # ROMIO would read 16m as 16.
        if _SIZE_HINT.fullmatch(name.removeprefix(HINT)):
            values = [value and str(checked_size(value)) for value in values]
    return list(dict.fromkeys(values))


def combinations(overrides: dict[str, str]) -> list[Parameters]:
    values = {
        name: [value.replace("\\,", ",") for value in _split(text)]
        for name, text in overrides.items()
        if is_setting(name)
    }
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def swept(rows: list[Parameters], sweep: list[Parameters]) -> list[Parameters]:
    """Each row with each of `combinations`. The planner then puts these into its commands."""
    launched = [row for row in rows if not is_skipped(row)]
    for name in sweep[0]:
        if len({tuple(_own_values(row, name)) for row in launched}) > 1:
            raise InputError(
                f"--set {name} would undo a difference between this recipe's configurations, "
                "which set it themselves. Set the recipe's own parameter instead."
            )
    return [_with_settings(row, settings) for row in launched for settings in sweep] or rows


def _split(text: str) -> list[str]:
    return [value.strip() for value in re.split(r"(?<!\\),", text)]


def _variable(name: str) -> str:
    return name.replace(HINT, HINT_VARIABLE).removeprefix(ENV)


def _own_values(row: Parameters, name: str) -> list[str]:
    exported = [row[key] for key in [EXPORT_PREFIX + _variable(name)] if key in row]
    return exported + _assigned(row.get("command", ""), name)


def _assigned(command: str, name: str) -> list[str]:
    hinted = re.findall(rf"--hint {name.removeprefix(HINT)}=(\S*)", command)
    return assignments_of(_variable(name)).findall(command) + hinted


def _with_settings(row: Parameters, settings: Parameters) -> Parameters:
    row = row | settings
    for name in filter(settings.get, settings):
        _replace_own_value(row, name)
    chosen = (
        row.get(ENV + LIBRARY_VARIABLE)
        or library_chosen_in(row.get("command", ""))
        or row.get(EXPORT_PREFIX + LIBRARY_VARIABLE, "")
    )
    # A benchmark's output shows which hints were in force, and its rows are flagged.
    if row.get("programKind") == "command" and chosen.startswith(("ompio", "^romio")):
        for name in filter(needs_romio, filter(settings.get, settings)):
            raise InputError(
                f"--set {name} is a hint for ROMIO, and {LIBRARY_VARIABLE}={chosen} chooses "
                "OMPIO, which would ignore it. Leave out one of the two."
            )
    return row


def _replace_own_value(row: Parameters, name: str) -> None:
    """Takes it out of the recipe's exports and its slot `environment`."""
    variable = _variable(name)
    if row.pop(EXPORT_PREFIX + variable, None) is not None:
        row[variable] = row[name]
    if slot := row.get("environment"):
        emptied = assignments_of(variable).sub("", slot)
        for key in row.keys() & {"environment", "command", "prepare"}:
            row[key] = row[key].replace(slot, emptied)
    if _assigned(row.get("command", ""), name):
        raise InputError(
            f"--set {name} would not hold, because `command` sets it too. Remove it there, "
            'or make it a <parameter export="true">.'
        )
