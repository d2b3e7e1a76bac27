"""The core knows no program, and a new program or study is one new module."""

import io
import re
import subprocess
import sys

import pytest
from results.samples import SampleRun, ior_text
from simulated_runs import report_page
from support import CHECKOUT

from iorig import programs, read_rows, registry, studies
from iorig.analysis.findings import analyse
from iorig.model.rundir import RunDirectory
from iorig.results.export import write_csv
from iorig.tools.importing.importer import import_results
from iorig.tools.runs import read_results

PROGRAM = """
from iorig.model.doubts import Caveat, Flag
from iorig.model.metric import Metric
from iorig.model.program import Reading


class Toy:
    flags = [Flag("warm", "The cache was warm.", "Cool it.")]
    caveats = [Caveat("B stand-in", "It was not the real B.")]

    def metrics(self, configuration):
        return [Metric("files_s", "files/s", "higher")]

    def read(self, launch):
        for line in launch.stdout.splitlines():
            operation, rate = line.split()
            yield Reading(
                operation=operation,
                values={"files_s": float(rate)},
                seconds=0.5,
                flags=("warm",),
                caveats=("B stand-in",) * (launch.configuration.arm == "B"),
            )


PROGRAM = Toy()
"""
STUDY = """
from iorig.model.extras import ExtraReader, Extras
from iorig.report.blocks import Answer
from iorig.report.study import Study


def answer(findings):
    best = max(findings.measured_cells, key=lambda cell: cell.median)
    return Answer(sentence=f"{best.access} leads, of {best.sample.notes['lines']} lines")


def read(launch):
    return Extras({"lines": str(len(launch.stdout.splitlines()))})


STUDY = Study(answer, reader=ExtraReader(read))
"""


@pytest.fixture
def toy_run(tmp_path, monkeypatch):
    for package, source in ((programs, PROGRAM), (studies, STUDY)):
        folder = tmp_path / package.__name__
        folder.mkdir()
        (folder / "toy_kind.py").write_text(source)
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    for name in ("programs", "studies"):
        monkeypatch.setattr(registry, name, getattr(registry, name).__wrapped__)
    asked = {"program": "toy-kind", "tasks": None, "block_bytes": None, "segments": None}
    parameters = {"answer": "toy-kind"}
    run = SampleRun(
        tmp_path / "run", arms="AB", rounds=10, asked=asked, parameters=parameters, emulated=True
    )
    for number in range(1, 11):
        run.launch("create 100\nstat 900\nremove 50\n" * 2, round=number)
        run.launch("create 50\nstat 900\nremove 200\n" * 2, round=number, arm=1)
    return run.directory


def test_a_program_and_a_study_are_one_module_each(toy_run):
    findings = analyse(read_results(toy_run))
    assert [(each.access, each.metric, each.verdict) for each in findings.verdicts] == [
        ("create", "files_s", "slower"),
        ("stat", "files_s", "equivalent"),
        ("remove", "files_s", "faster"),
    ]
    assert findings.results.measurements[0].flags == ("short", "emulated", "warm")
    page = report_page(findings)
    assert page.answer.sentence == "stat leads, of 6 lines"
    assert page.caveats == ("B stand-in", "emulated storage")


def test_the_export_of_another_program_can_be_imported(toy_run, tmp_path):
    write_csv(read_results(toy_run), text := io.StringIO())
    (tmp_path / "export.csv").write_text(text.getvalue())
    imported = RunDirectory(tmp_path / "imported")
    assert import_results([tmp_path / "export.csv"], imported).warnings == []
    for row, original in zip(read_rows(imported.path), read_rows(toy_run.path), strict=True):
        flags = f"{original['flags']};unpaired"
        assert row == original | {"recipe": "imported", "flags": flags, "source": row["source"]}
    ratios = [each.ratio for each in analyse(read_results(imported)).verdicts]
    assert ratios == pytest.approx([2, 1, 0.25])


@pytest.mark.parametrize("package", ["planning", "running", "results", "analysis", "report"])
def test_the_core_names_no_library_and_no_scheduler(package):
    for file in (CHECKOUT / "src/iorig" / package).rglob("*.py"):
        assert not re.findall(r"(?i)\b(?:pdi|adios2?|slurm)\b", file.read_text()), file


def test_a_run_is_read_and_paired_without_numpy(tmp_path):
    SampleRun(tmp_path, arms="AB").launch(ior_text()).launch(ior_text(), arm=1)
    code = """if True:
        import sys, pathlib
        sys.modules.update(numpy=None, matplotlib=None)
        from iorig.analysis.cells import contrasts, gather_cells
        from iorig.model.rundir import RunDirectory
        from iorig.tools.runs import read_results
        results = read_results(RunDirectory(pathlib.Path(sys.argv[1])))
        print([each.log_ratios for each in contrasts(gather_cells(results))])
    """
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert printed == "[{1: 0.0}, {1: 0.0}]\n"
