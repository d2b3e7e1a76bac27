"""Arms that are compared must sync alike, but `fsyncBy` has a default for each API."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from iorig.planning.planner import Parameters, is_skipped


def sync_alike(recipe: Sequence[Element], rows: list[Parameters]) -> bool:
    """Where the rows sync in both ways, changes the default to the one that suits every API.

    Returns whether it did. A value that the recipe or --set gave outranks the default as before.
    """
    syncing = (row for row in rows if "-e" in row.get("command", "").split())
    if len({row.get("fsyncBy") for row in syncing if not is_skipped(row)}) < 2:
        return False
    defaults = [
        default
        for each in recipe
        if each.tag == "parameterset" and each.get("name") == "ior"
        for default in each.findall("parameter[@name='fsyncBy'][@mode='python']")
    ]
    for default in defaults:
        default.text = "'afterwards'"
    return bool(defaults)
