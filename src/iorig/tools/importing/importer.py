"""Reads everything first, and writes the run directory only if all of it can be imported."""

import re
import shutil
from pathlib import Path

from msgspec import Struct

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.files import publish, timestamp, write_record
from iorig.model.manifest import Manifest, Settings, Site
from iorig.model.outcome import Outcome
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.results.measuring import Measurer
from iorig.studies.io500 import Outcome as Io500Outcome
from iorig.system.version import VERSION
from iorig.tools.importing import jube
from iorig.tools.importing.arranging import INDEX_NAME, arrange
from iorig.tools.importing.contents import Contents, Source
from iorig.tools.importing.files import Offered, display_name, read_bytes
from iorig.tools.importing.io500 import folders, phases

_NAME = "imported"
_LONGEST_FILE_NAME = 60


class Imported(Struct, frozen=True, omit_defaults=True):
    files: int
    runs: int
    points: int
    rows: int
    warnings: list[str]
    io500: list[Io500Outcome] = []


def import_results(paths: list[Path], run: RunDirectory) -> Imported:
    if run.path.exists() and (not run.path.is_dir() or any(run.path.iterdir())):
        raise InputError(f"{run.path} already exists. Give --out a new or an empty directory.")
    warnings: list[str] = []
    files = _gather(paths, warnings)
    jube.note_edited_constants(files)
    sources = [_source(number, file) for number, file in enumerate(files, start=1)]
    contents = [file.contents for file in files]
    found = arrange(list(zip(sources, contents, strict=True)), Measurer(registry.programs()))
    manifest = Manifest(
        iorig_version=VERSION,
        created=timestamp(),
        recipe=_NAME,
        site=Site(name=_NAME),
        settings=Settings(scale="", rounds=1),
        versions=_versions(contents),
        imported_from=[display_name(path) for path in paths],
    )
    _write(run, manifest, found.plan, list(zip(sources, files, strict=True)))
    warnings += [warning for file in files for warning in file.warnings()]
    warnings += found.warnings
    warnings += [warning for each in found.io500 for warning in phases.warnings_of(each)]
    return Imported(
        files=len(files),
        runs=found.runs,
        points=len(found.plan.points),
        rows=len(found.measurements),
        warnings=warnings,
        io500=list(map(phases.outcome_of, found.io500)),
    )


def _versions(files: list[Contents]) -> dict[str, str]:
    iors = (run for each in files for run in each.ior.runs if run.has_results)
    found = {
        "ior": {run.version for run in iors if run.engine == "ior"},
        "mdtest": {run.version for each in files for run in each.mdtest if run.engine == "mdtest"},
        "io500": {result.version for each in files for result in each.io500},
    }
    return {name: ", ".join(sorted(own - {""})) for name, own in found.items() if any(own)}


def _gather(paths: list[Path], warnings: list[str]) -> list[Offered]:
    named = {path: Offered(path, read_bytes(path)) for path in paths if not path.is_dir()}
    # A glob over a result of IO500 catches its configuration, status files and the like.
    results = {
        path.absolute().parent
        for path, file in named.items()
        if file.contents.io500 and file.has_results
    }
    files: dict[Path, Offered] = {}
    refusals: list[str] = []
    companions: list[str] = []
    for path in paths:
        in_result = path.absolute().parent in results
        if path not in named:
            found = _read_directory(path, warnings, may_be_empty=in_result)
        elif (kind := named[path].other_kind) and kind.is_companion:
            companions.append(named[path].refusal())
            warnings.append(f"{named[path].name} is {kind.name}. It was left out.")
            continue
        elif in_result and not named[path].has_results and folders.is_io500s(path):
            warnings.append(f"{named[path].name} holds no results. It was left out.")
            continue
        else:
            found = [named[path]]
            refusals += filter(None, [named[path].refusal()])
        # By file, since a run may be named both by itself and through the folder around it.
        for file in found:
            if (place := file.path.resolve()) in files:
                warnings.append(f"{file.name} is named twice, and was imported once.")
            files.setdefault(place, file)
    if refusals := refusals or (companions if not files else []):
        raise InputError("\n".join(dict.fromkeys(refusals)) + " Nothing was imported.")
    return list(files.values())


def _read_directory(directory: Path, warnings: list[str], *, may_be_empty: bool) -> list[Offered]:
    if not jube.runs_in(directory):
        found = folders.read_folders(directory)
        if found and not any(each.has_results for each in found):
            raise InputError(f"{found[0].refusal()} Nothing was imported.")
        if found:
            return found
        if may_be_empty:
            warnings.append(f"{display_name(directory)} holds no results. It was left out.")
            return []
    return jube.read_directory(directory, warnings)


def _source(number: int, file: Offered) -> Source:
    name = re.sub(r"[^\w.+-]", "_", Path(file.name).name, flags=re.ASCII)[-_LONGEST_FILE_NAME:]
    copy = f"inputs/{number}-{name}"
    return Source(
        name=file.name,
        stdout=copy,
        stderr=f"{copy}.stderr" if file.stderr else "",
        parameters=file.parameters,
        has_io500=bool(file.contents.io500),
    )


def _write(
    run: RunDirectory, manifest: Manifest, plan: Plan, files: list[tuple[Source, Offered]]
) -> None:
    # Of two imports into one directory, only one gets past this.
    run.inputs.mkdir(parents=True)
    try:
        for source, file in files:
            publish(run.path / source.stdout, file.stdout)
            if source.stderr:
                publish(run.path / source.stderr, file.stderr)
        write_record(run.inputs / INDEX_NAME, [source for source, _ in files])
        for index, point in enumerate(plan.points):
            for arm in range(len(point.configurations)):
                folder = run.launch_folder(index, 1, 1, arm)
                folder.mkdir(parents=True)
                run.save_outcome(folder, Outcome(state="done"))
        run.save(manifest, plan)
    except BaseException:
        for made in (run.inputs, run.path / "launches"):
            shutil.rmtree(made, ignore_errors=True)
        run.plan_file.unlink(missing_ok=True)
        raise
