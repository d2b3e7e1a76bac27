"""What was run on what, as named facts that can be listed, or set against another run's.

Every field of the records is a fact unless it is listed here as none, so that a new field shows.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct

from iorig.model.measurement import EXPORTED_FACTS, Results
from iorig.system.units import format_duration, format_size

Facts = dict[str, list[str]]
"""Each value that a fact took, by the fact's name."""

_TOLD_ELSEWHERE = {
    "manifest": "site versions",
    "manifest.settings": "engine scratch image tuning",
    "manifest.stack": "versions environment filesystem",
    "manifest.stack.engine": "kind pdi_runtime",
    "site": "name scheduler parameters variables",
    "allocation": "filesystem",
}
_NO_BEARING = {
    "manifest": "format_version iorig_version created question",
    "manifest.settings": "seed margin_percent timeout_s keep targets",
    "site": "prefix",
    "allocation": "id started host job data_root keep",
}
_LEFT_OUT = frozenset(
    f"{record}.{field}"
    for table in (_TOLD_ELSEWHERE, _NO_BEARING)
    for record, fields in table.items()
    for field in fields.split()
)
_NAMES = {
    "manifest.settings.budget_s": "Budget",
    "manifest.settings.until_decided": "Points stop once decided",
    "allocation.cpu_model": "CPU",
    "allocation.cpus_per_node": "CPUs per node",
    "allocation.memory_bytes": "Memory per node",
    "allocation.shared_host": "Nodes share one machine",
    "manifest.stack.ost_bytes_per_s": "Limit on each OST",
    "manifest.stack.link_bytes_per_s": "Limit on each link",
    "manifest.stack.mpi_io": "MPI-IO libraries installed",
    "manifest.stack.engine.release": "Engine follows IOR release",
    "manifest.stack.engine.passed_over": "Why not the ior on the PATH",
    "manifest.stack.engine.apis": "Engine APIs",
    "manifest.stack.executables.name": "Programs",
    "manifest.stack.executables.path": "Program paths",
    "manifest.stack.executables.sha256": "Program SHA-256",
    "manifest.stack.executables.in_image": "Programs in the image",
    "manifest.stack.image.path": "Image",
    "manifest.stack.image.mpi_library": "Image MPI library",
}
_FORMATS: dict[str, Callable[[Any], str]] = {
    "allocation.memory_bytes": format_size,
    "manifest.settings.budget_s": format_duration,
    "manifest.stack.ost_bytes_per_s": lambda rate: f"{format_size(rate)}/s",
    "manifest.stack.link_bytes_per_s": lambda rate: f"{format_size(rate)}/s",
}
_RECORD_NAMES = ("manifest.", "settings.", "stack.", "allocation.")


def setting_facts(results: Results) -> Facts:
    """The experiment, and the machine under it."""
    manifest = results.manifest
    recorded = msgspec.structs.asdict(manifest)
    site: list[tuple[str, object]] = []
    if manifest.imported_from:
        del recorded["settings"]
    else:
        site = [("site", f"{manifest.site.name} (scheduler: {manifest.site.scheduler})")]
    return (
        _facts(site)
        | _observed_facts(results)
        | _facts(
            [
                *_observed("allocation", results.allocations),
                *(
                    leaf
                    for name, own in recorded.items()
                    for leaf in _leaves(f"manifest.{name}", own)
                ),
            ]
        )
    )


def site_facts(results: Results) -> Facts:
    """What the site file says, apart from its free parameters."""
    return _facts(_leaves("site", results.manifest.site))


def environment_facts(results: Results) -> Facts:
    """The variables that tune MPI, MPI-IO and HDF5 or preload a library, hints among them."""
    variables = results.manifest.stack.environment if results.manifest.stack else {}
    return {name: [value or "(empty)"] for name, value in variables.items()}


def software_facts(results: Results) -> Facts:
    """Versions. Those found where the ranks ran come before those found where the plan was made."""
    manifest = results.manifest
    found = manifest.stack.versions if manifest.stack else {}
    versions = {"iorig": manifest.iorig_version} | manifest.versions | found
    return {name: [version] for name, version in versions.items() if version}


def parameter_facts(results: Results) -> Facts:
    """Every value that each parameter of the recipe took."""
    given = (pair for each in results.plan.configurations() for pair in each.parameters.items())
    return dict(sorted(_gathered(given).items()))


def _observed_facts(results: Results) -> Facts:
    distinct = dict.fromkeys(tuple(each.facts.items()) for each in results.measurements)
    return _gathered(
        (EXPORTED_FACTS.get(name) or _name(name), line)
        for facts in distinct
        for name, value in facts
        for line in value.splitlines()
    )


def _observed(name: str, records: Sequence[Struct]) -> Iterator[tuple[str, Any]]:
    """A float that is not named above is a measurement, and differs between any two runs."""
    for field in records[0].__struct_fields__ if records else ():
        if (path := f"{name}.{field}") in _LEFT_OUT:
            continue
        previous = None
        for value in map(attrgetter(field), records):
            if value != previous and (path in _NAMES or not isinstance(value, float)):
                yield from _leaves(path, previous := value)


def _leaves(path: str, value: object) -> Iterator[tuple[str, Any]]:
    if path in _LEFT_OUT:
        return
    if isinstance(value, Struct):
        for field, own in msgspec.structs.asdict(value).items():
            yield from _leaves(f"{path}.{field}", own)
    elif isinstance(value, Mapping):
        yield from ((path, f"{key}={own}") for key, own in value.items())
    elif isinstance(value, Collection) and not isinstance(value, str):
        yield from (leaf for own in value for leaf in _leaves(path, own))
    elif value:
        yield path, "yes" if value is True else value


def _facts(leaves: Iterable[tuple[str, Any]]) -> Facts:
    return _gathered((_name(path), _FORMATS.get(path, str)(value)) for path, value in leaves)


def _gathered(pairs: Iterable[tuple[str, str]]) -> Facts:
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for name, value in pairs:
        if value:
            values[name][value] = None
    return {name: list(own) for name, own in values.items()}


def _name(path: str) -> str:
    if path in _NAMES:
        return _NAMES[path]
    if path.startswith("site."):
        return f"Site's {path.removeprefix('site.')}"
    for record in _RECORD_NAMES:
        path = path.removeprefix(record)
    return path.replace(".", " ").replace("_", " ").capitalize().replace("sha256", "SHA-256")
