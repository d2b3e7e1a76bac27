"""Proves a stack by an ordinary run: every API of its engine writes, reads and verifies."""

import re
import tempfile
from pathlib import Path

from msgspec import Struct

from iorig import registry
from iorig.model.manifest import Engine
from iorig.model.measurement import Results
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import Experiment, ExperimentSpec, plan_experiment
from iorig.system.resources import project_root
from iorig.tools.hosts import host_for, run_experiment
from iorig.tools.runs import read_results

# A site's IOR may also have backends for object stores, which need a server.
_ON_FILES = {"POSIX", "MMAP", "MPIIO", "HDF5", "H5REOPEN", "NCMPI", "ADIOS2", "PDI", "MASTER"}
_TIMEOUT_S = 50.0
_PLUGIN = "PDI-HDF5"
# In the words of PDI 0.5 and 1.x, and of the stand-in.
_NO_PLUGIN = re.compile(r"Unable to load.*plugin|the plugin `\w+' needs the real PDI")


class Selftest(Struct, frozen=True):
    engine: Engine
    pdi_runtime: str | None
    """As the ranks named it while they ran."""
    faults: dict[str, str | None]
    """By API; None where all went well."""
    untested: dict[str, str]
    """What is not installed, and how that showed."""


def run_selftest(site: str, settings: dict[str, object]) -> Selftest:
    def experiment_for(apis: list[str]) -> Experiment:
        recipes = project_root() / "recipes"
        recipe = recipes / "common" / "selftest.xml"
        assignments = [f"arm={','.join(apis)}", f"pdiConfig={recipes / 'pdi-hdf5.yml'}"]
        once = settings | {"rounds": 1, "timeout_s": _TIMEOUT_S}
        return plan_experiment(
            ExperimentSpec(str(recipe), site, assignments, once), registry.programs()
        )

    probe = experiment_for(["POSIX"])
    host = host_for(probe.manifest.site)
    # A job's nodes must see the run directory, and they do not share our temporary files.
    parent = Path.home() if host.context.scheduler.has_queue else None
    with tempfile.TemporaryDirectory(prefix="iorig-selftest-", dir=parent) as folder:
        run = RunDirectory(Path(folder))
        engine = host.observe(probe.manifest, probe.plan, 0, run.path).engine
        assert engine is not None
        apis = [api for api in engine.apis if api in _ON_FILES]
        if {"PDI", "HDF5"} <= set(apis):
            apis.append(_PLUGIN)
        run_experiment(run, experiment_for(apis))
        results = read_results(run)
    loaded = next(
        (row.facts["pdi_runtime"] for row in results.measurements if row.arm == "PDI"), None
    )
    faults = {api: _fault(api, results) for api in apis}
    untested = {}
    if _PLUGIN not in faults:
        untested[_PLUGIN] = "it needs an engine with both PDI and HDF5"
    elif _NO_PLUGIN.search(faults[_PLUGIN] or ""):
        untested[_PLUGIN] = f"this PDI lacks decl_hdf5 or mpi ({faults.pop(_PLUGIN)})"
    return Selftest(engine, loaded, faults, untested)


def _fault(api: str, results: Results) -> str | None:
    rows = [row for row in results.measurements if row.arm == api]
    faults = [failure.reason for failure in results.failures if failure.arm == api]
    flags = (results.flags[code] for row in rows for code in row.flags)
    faults += [flag.meaning for flag in flags if flag.excludes]
    if {row.operation for row in rows} != {"write", "read"}:
        faults.append("It did not both write and read.")
    return faults[0] if faults else None
