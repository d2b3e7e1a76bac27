"""Proves a stack by an ordinary run: every API of its engine writes, reads and verifies."""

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
_ON_FILES = {"POSIX", "MMAP", "MPIIO", "HDF5", "NCMPI", "ADIOS2", "PDI", "MASTER"}
_TIMEOUT_S = 50.0


class Selftest(Struct, frozen=True):
    engine: Engine
    pdi_runtime: str | None
    """As the ranks named it while they ran."""
    faults: dict[str, str | None]
    """By API; None where all went well."""


def run_selftest(site: str, settings: dict[str, object]) -> Selftest:
    def experiment_for(apis: list[str]) -> Experiment:
        recipe = project_root() / "recipes" / "common" / "selftest.xml"
        once = settings | {"rounds": 1, "timeout_s": _TIMEOUT_S}
        return plan_experiment(
            ExperimentSpec(str(recipe), site, [f"api={','.join(apis)}"], once), registry.programs()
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
        run_experiment(run, experiment_for(apis))
        results = read_results(run)
    loaded = next(
        (row.facts["pdi_runtime"] for row in results.measurements if row.arm == "PDI"), None
    )
    return Selftest(engine, loaded, {api: _fault(api, results) for api in apis})


def _fault(api: str, results: Results) -> str | None:
    rows = [row for row in results.measurements if row.arm == api]
    faults = [failure.reason for failure in results.failures if failure.arm == api]
    flags = (results.flags[code] for row in rows for code in row.flags)
    faults += [flag.meaning for flag in flags if flag.excludes]
    if {row.operation for row in rows} != {"write", "read"}:
        faults.append("It did not both write and read.")
    return faults[0] if faults else None
