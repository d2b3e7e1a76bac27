"""Decides whether an experiment is the one that a run directory holds."""

import difflib
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.manifest import Manifest, Stack
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import Experiment
from iorig.planning.slots import as_one_line
from iorig.planning.sources import RECIPE_FOLDER

SHELL_FILE = "shell.json"

_LINES_SHOWN = 24
# Of the recorded variables, those that choose the I/O path. Changing others may fix a failure.
_SHAPES_IO = re.compile(
    r"(?:APPTAINERENV_|SINGULARITYENV_)?"
    r"(?:IOR_HINT__|ROMIO_|MPICH_MPIIO_(?!STATS|TIMERS|.*DISPLAY)|I_MPI_EXTRA_FILESYSTEM"
    r"|PNETCDF_HINTS$|H5FD_|HDF5_(?:DRIVER|VOL_CONNECTOR)|LD_PRELOAD$"
    r"|IORIG_AGGREGATION_(?!SUMMARY)|IORIG_PLACEMENT_(?!VERBOSE)"
    r"|OMPI_MCA_(?:io|fs|fcoll|fbtl)(?:_|$))"
)
# Output is read anew each time, so a corrected pattern applies to the earlier launches too.
_PATTERNS = re.compile(r"<pattern\s.*?</pattern>\s*", re.DOTALL)
# A run that has no SHELL_FILE is from a release that did not record these.
_NOT_ALWAYS_RECORDED = ("APPTAINERENV_", "SINGULARITYENV_", "IORIG_")


def io_variables(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if _SHAPES_IO.match(name)}


def would_record(run: RunDirectory, name: str) -> bool:
    """Whether a variable that the run's manifest lacks is known to have been unset."""
    return not name.startswith(_NOT_ALWAYS_RECORDED) or (run.inputs / SHELL_FILE).is_file()


def refuse_other_experiment(run: RunDirectory, new: Experiment, *, measured: bool) -> None:
    """Until something is `measured`, the commands may still be corrected; the matrix may not."""
    old_manifest, old_plan = run.manifest(), run.plan()
    differences = list(_changed_values(_design(old_manifest), _design(new.manifest)))
    if measured:
        differences += _changed_files(run, new.inputs)
    if not differences:
        before, after = (_launch_lines(plan, measured) for plan in (old_plan, new.plan))
        differences += _changed_lines(before, after, run.plan_file.name)
    _refuse(run, differences, "To finish it as it began, use `iorig resume`")


def refuse_other_stack(run: RunDirectory, old: Stack, new: Stack) -> None:
    before = _identity(old)
    # A file that the run has made since, and then runs, is no other build.
    known = {each.name for each in old.executables}
    new = replace(new, executables=[each for each in new.executables if each.name in known])
    after = {
        name: value
        for name, value in _identity(new).items()
        if name in before or would_record(run, name)
    }
    differences = list(_changed_values(before, after))
    # The run's own PATH may lead back to its program, but not to one that was rebuilt in place.
    hashes = {each.path: each.sha256 for each in old.executables}
    is_rebuilt = any(hashes.get(each.path, each.sha256) != each.sha256 for each in new.executables)
    or_resume = "" if is_rebuilt else ", or try `iorig resume`"
    _refuse(run, differences, f"To finish it, restore what it began with{or_resume}")


def _design(manifest: Manifest) -> dict[str, object]:
    settings = manifest.settings
    return {
        "recipe": manifest.recipe,
        "--scale": settings.scale,
        "--seed": settings.seed,
        "--control": settings.control,
    } | {f"--set {name}": value for name, value in manifest.recipe_overrides.items()}


def _identity(stack: Stack) -> dict[str, object]:
    return (
        stack.builds
        | {
            "MPI": stack.versions.get("mpi"),
            "image's SHA-256": stack.image and stack.image.sha256,
            "spack.lock's SHA-256": stack.spack_lock_sha256,
            "file system": f"{stack.filesystem} at {stack.mount_point}",
            "each OST's limit in bytes/s": stack.ost_bytes_per_s or None,
            "each link's limit in bytes/s": stack.link_bytes_per_s or None,
        }
        | {name: text for name, text in io_variables(stack.environment).items() if text}
    )


def _launch_lines(plan: Plan, with_commands: bool) -> list[str]:
    return [
        f"{point.label} {each.arm}"
        + as_one_line(f": {each.directory} {each.prepare} {each.command}" if with_commands else "")
        for point in plan.points
        for each in point.configurations
    ]


def _changed_values(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield f"{name}: was {_shown(old.get(name))}, is now {_shown(new.get(name))}"


def _shown(value: object) -> object:
    return "none" if value in (None, "") else value


def _changed_files(run: RunDirectory, inputs: dict[str, bytes]) -> Iterator[str]:
    for name, content in inputs.items():
        if name.startswith(RECIPE_FOLDER) and (stored := run.inputs / name).is_file():
            before, after = (
                _PATTERNS.sub("", each.decode(errors="replace")).splitlines()
                for each in (stored.read_bytes(), content)
            )
            yield from _changed_lines(before, after, name)


def _changed_lines(before: list[str], after: list[str], name: str) -> Iterator[str]:
    return difflib.unified_diff(before, after, f"{name} (was)", f"{name} (now)", n=0, lineterm="")


def _refuse(run: RunDirectory, differences: list[str], advice: str) -> None:
    if differences:
        shown = "".join(f"  {line}\n" for line in islice(differences, _LINES_SHOWN))
        more = "  ...\n" * (len(differences) > _LINES_SHOWN)
        raise InputError(
            f"{run.path} holds a different experiment:\n{shown}{more}"
            f"{advice}; for a new run, give another --out."
        )
