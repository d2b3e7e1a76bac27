"""What was run on what, as named facts that can be listed, or set against another run's."""

from collections.abc import Iterable

from iorig.model.manifest import Stack
from iorig.model.rows import Results
from iorig.units import format_size

_MOST_VALUES_LISTED = 12


def setting_facts(results: Results) -> dict[str, str]:
    """The experiment, and the machine under it."""
    manifest, allocations, rows = results.manifest, results.allocations, results.rows
    facts = {
        "Recipe": manifest.recipe,
        "Imported from": _distinct(manifest.imported_from),
        "Engine": _distinct(row.engine for row in rows),
        "PDI": _distinct(row.pdi_runtime for row in rows),
        "MPI-IO": _distinct(row.mpi_io for row in rows),
        "File system": _distinct(row.filesystem for row in rows),
        "Nodes": _distinct(node for each in allocations for node in each.nodes),
        "CPU": _distinct(each.cpu_model for each in allocations),
        "CPUs per node": _distinct(str(each.cpus_per_node) for each in allocations),
        "Memory per node": _distinct(format_size(each.memory_bytes) for each in allocations),
        "Binding": _distinct(each.binding for each in allocations),
    }
    if not manifest.imported_from:
        settings = manifest.settings
        facts |= {
            "Site": f"{manifest.site.name} (scheduler: {manifest.site.scheduler})",
            "Scale": settings.scale,
            "Rounds": str(settings.rounds),
            "Overrides": " ".join(f"{name}={value}" for name, value in settings.overrides.items()),
        }
    if manifest.stack:
        facts |= _stack_facts(manifest.stack)
    return {name: value for name, value in facts.items() if value}


def software_facts(results: Results) -> dict[str, str]:
    """Versions. Those found where the ranks ran come before those found where the plan was made."""
    manifest = results.manifest
    found = manifest.stack.versions if manifest.stack else {}
    return {"iorig": manifest.iorig_version} | manifest.versions | found


def parameter_facts(results: Results) -> dict[str, str]:
    """Every value that each parameter of the recipe took."""
    values: dict[str, dict[str, None]] = {}
    for configuration in results.plan.configurations():
        for name, value in configuration.parameters.items():
            values.setdefault(name, {})[value] = None
    return {name: joined for name in sorted(values) if (joined := _distinct(values[name]))}


def _stack_facts(stack: Stack) -> dict[str, str]:
    return {
        "Scratch": stack.scratch,
        "Mount point": stack.mount_point,
        "Limit on each OST": f"{format_size(rate)}/s" if (rate := stack.ost_bytes_per_s) else "",
        "Engine path": stack.engine.path,
        "Engine SHA-256": stack.engine.sha256,
        "Image": stack.image.path if stack.image else "",
        "Image SHA-256": stack.image.sha256 if stack.image else "",
        "Spack lock SHA-256": stack.spack_lock_sha256,
    }


def _distinct(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, values)))
    more = len(distinct) - _MOST_VALUES_LISTED
    return ", ".join(distinct[:_MOST_VALUES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
