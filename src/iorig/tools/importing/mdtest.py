"""mdtest's runs as imported launches."""

from collections.abc import Iterator

from iorig.model.plan import Configuration
from iorig.model.program import LaunchOutput, Reading
from iorig.programs.ior.parsing.directives import is_seed_or_secret
from iorig.programs.mdtest.parsing import Run
from iorig.programs.mdtest.reading import METRICS, readings_of
from iorig.tools.importing.contents import Source
from iorig.tools.importing.launches import Launch, told_apart
from iorig.tools.importing.points import NOT_GIVEN, names_in, task_shape

_AMOUNTS = {
    "n": "filesPerTask",
    "I": "filesPerDirectory",
    "w": "fileSize",
    "e": "readSize",
    "z": "treeDepth",
    "b": "treeBranching",
    "N": "rankShift",
    "W": "createSeconds",
}
_SWITCHES = {
    "u": "directoryPerTask",
    "L": "leavesOnly",
    "S": "sharedFile",
    "y": "syncEachFile",
    "Y": "syncEachPhase",
    "R": "randomStat",
    "k": "mknod",
    "c": "collectiveCreates",
}
# The API, places, seeds, what is printed, and which operations run and how often.
_NO_SETTINGS = frozenset(
    (*"adxGvVPZCTErUFDipfls", "showRankStatistics", "print-all-procs", "warningAsErrors")
)


def readings(run: Run) -> list[Reading]:
    return list(readings_of(run, LaunchOutput(configuration=Configuration(arm="", command=""))))


def distinct(runs: list[tuple[Source, Run]]) -> tuple[list[tuple[Source, Run]], list[str]]:
    """A job's log often repeats the file that mdtest's output went to. Also gives warnings."""
    firsts: dict[object, tuple[Source, Run]] = {}
    warnings = []
    for source, run in runs:
        figures = tuple(run.phases.items()) or id(run)
        first = firsts.setdefault((run.started, run.command, run.tasks, figures), (source, run))
        if first[1] is not run:
            warnings.append(
                f"{source.name}: the run of mdtest at line {run.first_line} repeats one in "
                f"{first[0].name}, and was imported once."
            )
    return list(firsts.values()), warnings


def launches_of(runs: list[tuple[Source, Run]]) -> list[Launch]:
    launches = [_launch(source, run) for source, run in runs if readings(run)]
    given = names_in(dict(_settings(run)) for _, run in runs)
    for launch in launches:
        if launch.configuration.command:
            launch.options = dict.fromkeys(given, NOT_GIVEN) | launch.options
    return told_apart(launches)


def _launch(source: Source, run: Run) -> Launch:
    labels, api = dict(source.parameters), run.options.get("a", "POSIX").upper()
    return Launch(
        source=source.name,
        configuration=Configuration(
            arm=labels.pop("arm", "") or api,
            command=run.command,
            program="mdtest",
            api=api,
            nodes=run.nodes,
            tasks=run.tasks,
            transfer_bytes=run.number("w") or None,
        ),
        point={"program": "mdtest", **task_shape(run.nodes, run.tasks)},
        options=dict(_settings(run)) | labels,
        readings=readings(run),
        metrics=METRICS,
        notes={"started": run.started},
    )


def _settings(run: Run) -> Iterator[tuple[str, str]]:
    for flag, value in run.options.items():
        if flag in _AMOUNTS:
            yield _AMOUNTS[flag], str(run.number(flag))
        elif not (flag in _NO_SETTINGS or flag.startswith("save") or is_seed_or_secret(flag)):
            yield _SWITCHES.get(flag, f"mdtest.{flag}"), value


def shortfalls(run: Run) -> Iterator[str]:
    if not readings(run):
        yield "ends before its first result."
    for row in run.skipped:
        yield f"has an incomplete row, which was left out: {' '.join(row.split())!r}."
    if run.failed_call:
        yield f"counted operations that failed: {run.failed_call!r}."
