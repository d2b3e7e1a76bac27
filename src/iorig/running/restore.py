"""Puts in force again what an earlier run took from its user's shell."""

import os
import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from iorig.model.files import read_record
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import Experiment
from iorig.running.resume import SHELL_FILE, io_variables, would_record
from iorig.system.environment import Environment

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
# These lead to the engine and the scratch space. Only listed ones are kept: others may be secrets.
_PLACES = re.compile(r"PATH|LD_LIBRARY_PATH|SPACK_ENV|SPACK_ROOT|SCRATCH|IORIG_TESTBED")
# Another value of these may be what fixes a failure, so a later shell's wins.
_ADJUSTABLE = re.compile(
    r"SBATCH_(?:PARTITION|ACCOUNT|QOS|RESERVATION)|(?:OMPI_MCA|MPICH|I_MPI|HDF5|UCX|FI)_\w+"
)


def with_this_shell(experiment: Experiment) -> Experiment:
    """Adds to a run's inputs what `enter_shell_of` needs."""
    in_scratch = re.findall(r"\$\{?(\w+)", experiment.manifest.site.scratch)
    remembered = {
        name: value
        for name, value in sorted(os.environ.items())
        if _PLACES.fullmatch(name) or _ADJUSTABLE.fullmatch(name) or name in in_scratch
        if value.isprintable()
    }
    content = msgspec.json.format(msgspec.json.encode(remembered)) + b"\n"
    inputs = experiment.inputs | {SHELL_FILE: content}
    return Experiment(experiment.manifest, experiment.plan, inputs)


def enter_shell_of(run: RunDirectory) -> None:
    """Changes this process's environment to that in which the run last went on."""
    file = run.inputs / SHELL_FILE
    for name, value in (read_record(file, dict[str, str]) if file.is_file() else {}).items():
        if name in _SEARCH_PATHS:
            folders = os.pathsep.join(filter(None, [value, os.environ.get(name)]))
            os.environ[name] = os.pathsep.join(dict.fromkeys(folders.split(os.pathsep)))
        elif not (_ADJUSTABLE.fullmatch(name) and name in os.environ):
            os.environ[name] = value


def with_io_variables(
    experiment: Experiment, earlier: RunDirectory | None, *, same_run: bool
) -> tuple[Experiment, list[str]]:
    """Sets those of the run that is resumed or repeated, and returns lines that show them.

    In a new run, this shell's own values win. They are also sent through a prefix.
    """
    site, here, lines = experiment.manifest.site, io_variables(os.environ), []
    if site.prefix and here.get("LD_PRELOAD"):
        del here["LD_PRELOAD"]
        lines.append(
            "This shell's LD_PRELOAD names files of this machine, so it does not go through the "
            "prefix. Set the cluster's in the site's prologue."
        )
    if earlier:
        stack = earlier.manifest().stack
        recorded = io_variables(stack.environment) if stack else {}
        unset = {name: "" for name in here if would_record(earlier, name)}
        variables = here | unset | recorded if same_run else recorded | here
        lines += _origins(variables, recorded, here, earlier.path.resolve().name)
    else:
        variables = here if site.prefix else {}
    manifest = replace(experiment.manifest, site=replace(site, variables=variables))
    return Experiment(manifest, experiment.plan, experiment.inputs), lines


def _origins(
    variables: Environment, recorded: Environment, here: Environment, run_name: str
) -> Iterator[str]:
    for name, value in sorted(variables.items()):
        if value != recorded.get(name, ""):
            yield f"From this shell: {name}={value} ({run_name} had {recorded.get(name) or 'none'})"
        elif value:
            yield f"As in {run_name}: {name}={value}"
        elif here.get(name):
            yield f"As in {run_name}: no {name}, though this shell sets it"
