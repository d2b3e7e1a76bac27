"""Finds the benchmarks' output in a JUBE run directory, with the parameters that JUBE swept."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from iorig.model.errors import InputError
from iorig.programs.ior.evidence import TELLING_PARAMETERS
from iorig.programs.ior.parsing.directives import is_seed_or_secret
from iorig.tools.importing.files import Offered, display_name, is_text, read_bytes

_WORKPACKAGE = re.compile(r"(\d{6,})_.+")
_Parameters = tuple[dict[str, str], dict[str, str]]
"""Those that were swept or that flags need, and the constants."""


def read_directory(directory: Path, warnings: list[str]) -> list[Offered]:
    """`directory` is one run, or the `outpath` that holds several."""
    if not (runs := runs_in(directory)):
        raise InputError(
            f"{directory} is not a JUBE run directory: it has no workpackage folder such as "
            f"000000_execute. Nor has it a result.txt or result_summary.txt of IO500's. "
            f"To import the files in it, name them: {directory}/*"
        )
    found = [offered for run in runs for offered in _read_run(run, warnings)]
    if not any(offered.has_results for offered in found):
        raise InputError(
            f"{directory} holds no results: no workpackage has IOR's output in its work folder, "
            "nor mdtest's or IO500's. If the jobs wrote it elsewhere, name those files."
        )
    return found


def runs_in(directory: Path) -> list[Path]:
    return [each for each in (directory, *sorted(directory.iterdir())) if _workpackages(each)]


def _workpackages(run: Path) -> list[tuple[int, Path]]:
    return sorted(
        (int(match[1]), work.parent)
        for work in run.glob("*_*/work")
        if (match := _WORKPACKAGE.fullmatch(work.parent.name))
    )


def _read_run(run: Path, warnings: list[str]) -> Iterator[Offered]:
    parameters = _parameters(run / "workpackages.xml", warnings)
    for number, folder in _workpackages(run):
        if (folder / "error").exists():
            warnings.append(f"{display_name(folder)}: JUBE marked this workpackage as failed.")
        elif not (folder / "done").exists():
            warnings.append(f"{display_name(folder)}: JUBE has not seen this workpackage finish.")
        seen: set[bytes] = set()
        for file in filter(is_text, sorted((folder / "work").iterdir())):
            errors = file.with_name("stderr" if file.name == "stdout" else f"{file.stem}.err")
            stderr = read_bytes(errors) if errors != file and is_text(errors) else b""
            offered = Offered(file, read_bytes(file), stderr, *parameters.get(str(number), ()))
            # `tee` leaves the same output twice.
            if offered.stdout not in seen and offered.contents.is_a_programs:
                seen.add(offered.stdout)
                yield offered


def _parameters(file: Path, warnings: list[str]) -> dict[str, _Parameters]:
    """By workpackage."""
    try:
        root = ElementTree.fromstring(read_bytes(file))
    except (InputError, ElementTree.ParseError, LookupError, ValueError):
        warnings.append(
            f"{display_name(file)} is missing or damaged, so JUBE's parameters are unknown, and "
            "runs are told apart by IOR's output alone."
        )
        return {}
    return {each.get("id", ""): _of_note(each) for each in root.iter("workpackage")}


def _of_note(workpackage: ElementTree.Element) -> _Parameters:
    noted, constants = {}, {}
    for parameter in workpackage.iter("parameter"):
        name = parameter.get("name", "")
        value = parameter.findtext("selection", parameter.findtext("value", "")).strip()
        if is_seed_or_secret(name):
            continue
        # JUBE gives an `idx` to a value that it picked from a list.
        if name in TELLING_PARAMETERS or parameter.find("selection[@idx]") is not None:
            noted[name] = value
        elif parameter.find("selection") is None and not name.startswith("jube_"):
            constants[name] = value
    return noted, constants


def note_edited_constants(files: list[Offered]) -> None:
    """A constant that differs between the runs is as good as swept."""
    values: dict[str, set[str]] = defaultdict(set)
    for file in files:
        for name, value in (file.constants | file.parameters).items():
            values[name].add(value)
    for file in files:
        edited = {name: value for name, value in file.constants.items() if len(values[name]) > 1}
        file.parameters = file.parameters | edited
