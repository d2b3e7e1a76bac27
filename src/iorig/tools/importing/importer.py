"""Reads everything first, and writes the run directory only if all of it can be imported."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.files import publish, timestamp, write_record
from iorig.model.manifest import Manifest, Settings, Site
from iorig.model.outcome import Outcome
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.results.measuring import Measurer
from iorig.system.version import VERSION
from iorig.tools.importing import jube
from iorig.tools.importing.arranging import INDEX_NAME, Source, arrange
from iorig.tools.importing.files import Offered, display_name, read_bytes

_NAME = "imported"
_LONGEST_FILE_NAME = 60


@dataclass(frozen=True)
class Imported:
    files: int
    runs: int
    points: int
    rows: int
    warnings: list[str]


def import_results(paths: list[Path], run: RunDirectory) -> Imported:
    if run.path.exists() and (not run.path.is_dir() or any(run.path.iterdir())):
        raise InputError(f"{run.path} already exists. Give --out a new or an empty directory.")
    warnings: list[str] = []
    files = _gather(paths, warnings)
    jube.note_edited_constants(files)
    sources = [_source(number, file) for number, file in enumerate(files, start=1)]
    outputs = [file.output for file in files]
    plan, rows, _ = arrange(list(zip(sources, outputs, strict=True)), Measurer(registry.programs()))
    runs = [each for output in outputs for each in output.runs if each.has_results]
    versions = sorted({each.version for each in runs if each.engine == "ior" and each.version})
    manifest = Manifest(
        iorig_version=VERSION,
        created=timestamp(),
        recipe=_NAME,
        site=Site(name=_NAME),
        settings=Settings(scale="", rounds=1),
        versions={"ior": ", ".join(versions)} if versions else {},
        imported_from=[display_name(path) for path in paths],
    )
    _write(run, manifest, plan, list(zip(sources, files, strict=True)))
    warnings += [warning for file in files for warning in file.warnings()]
    return Imported(len(files), len(runs), len(plan.points), len(rows), warnings)


def _gather(paths: list[Path], warnings: list[str]) -> list[Offered]:
    files: dict[Path, Offered] = {}
    refusals: list[str] = []
    companions: list[str] = []
    for path in paths:
        if path.is_dir():
            found = jube.read_directory(path, warnings)
        else:
            named = Offered(path, read_bytes(path))
            if named.other_kind and named.other_kind.is_companion:
                companions.append(named.refusal())
                warnings.append(f"{named.name} is {named.other_kind.name}. It was left out.")
                continue
            found = [named]
            refusals += filter(None, [named.refusal()])
        # By file, since a JUBE run may be named both by itself and through its `outpath`.
        for file in found:
            if files.setdefault(file.path.resolve(), file) is not file:
                warnings.append(f"{file.name} is named twice, and was imported once.")
    if refusals := refusals or (companions if not files else []):
        raise InputError("\n".join(dict.fromkeys(refusals)) + " Nothing was imported.")
    return list(files.values())


def _source(number: int, file: Offered) -> Source:
    name = re.sub(r"[^\w.+-]", "_", Path(file.name).name, flags=re.ASCII)[-_LONGEST_FILE_NAME:]
    copy = f"inputs/{number}-{name}"
    return Source(
        name=file.name,
        stdout=copy,
        stderr=f"{copy}.stderr" if file.stderr else "",
        parameters=file.parameters,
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
