"""Finds the files that tell of one result, so that each figure counts once."""

import math
import re
from dataclasses import dataclass, field, fields
from pathlib import PurePath
from typing import TypeVar

from iorig.model.plan import Configuration
from iorig.model.program import LaunchOutput, Reading
from iorig.programs.ior.evidence import Circumstances, evidence_by_run
from iorig.programs.ior.reading import BANDWIDTH, readings_of
from iorig.programs.mdtest.reading import RATE
from iorig.tools.importing import mdtest
from iorig.tools.importing.contents import Contents, Source
from iorig.tools.importing.io500.parsing import Phase, Result, phase_name
from iorig.tools.importing.io500.score import is_bandwidth

_Record = TypeVar("_Record", Phase, Result)
_OPERATIONS = {"mdtest-write": "create", "mdtest-delete": "remove", "mdworkbench-delete": "remove"}
# IOR prints five digits or more, and the script took the best of mdtest's ranks.
_SAME_RATE = 2e-3


@dataclass(frozen=True)
class Log:
    """What IOR or mdtest printed during a phase."""

    source: Source
    command: str
    reading: Reading

    @property
    def rate(self) -> float:
        """In IO500's units."""
        values = self.reading.values
        return values.get(BANDWIDTH.name, 0) / 1024 or values.get(RATE.name, 0) / 1000


@dataclass
class Gathered:
    result: Result
    sources: list[Source]
    logs: dict[str, Log] = field(default_factory=dict)
    """By phase."""

    @property
    def name(self) -> str:
        return self.sources[0].name


def workload_and_operation(phase: str) -> tuple[str, str]:
    program = phase.partition("-")[0]
    workload, _, step = phase.rpartition("-")
    if program == "find" or not workload:
        return phase, program
    return workload, _OPERATIONS.get(f"{program}-{step}", step)


def gather(files: list[tuple[Source, Contents]]) -> tuple[list[Gathered], set[int]]:
    """The results, and the `id` of each run of IOR or mdtest that is one of their phases."""
    results: list[Gathered] = []
    for source, contents in files:
        for result in contents.io500:
            if same := next((each for each in results if _is_same(each.result, result)), None):
                same.result = _joined(same.result, result)
                same.sources.append(source)
            else:
                results.append(Gathered(result, [source]))
    taken: set[int] = set()
    for source, contents in files if results else ():
        asked = LaunchOutput(configuration=Configuration(arm="", command=""))
        evidences = evidence_by_run(Circumstances(asked, contents.ior.runs), summaries=False)
        for run, own in zip(contents.ior.runs, evidences, strict=True):
            logs = [Log(source, run.command or run.test_file, each) for each in readings_of(own)]
            if _adopt(results, logs):
                taken.add(id(run))
        for other in contents.mdtest:
            if _adopt(results, [Log(source, other.command, x) for x in mdtest.readings(other)]):
                taken.add(id(other))
    return results, taken


def _is_same(one: Result, other: Result) -> bool:
    """By their figures, as a summary has no date, and copies go by any name."""
    shared = [
        (each, other.phases[name]) for name, each in one.phases.items() if name in other.phases
    ]
    return any(first.rate.value for first, _ in shared) and all(
        first.rate.matches(second.rate)
        and not (first.seconds and second.seconds and abs(first.seconds - second.seconds) > 0.01)
        for first, second in shared
    )


def _joined(one: Result, other: Result) -> Result:
    joined = _filled(one, other)
    joined.phases = one.phases | {
        name: _filled(one.phases.get(name, each), each) for name, each in other.phases.items()
    }
    if joined.unfinished in joined.phases:
        joined.unfinished = ""
    return joined


def _filled(record: _Record, other: _Record) -> _Record:
    names = [each.name for each in fields(record)]
    return type(record)(**{name: getattr(record, name) or getattr(other, name) for name in names})


def _adopt(results: list[Gathered], logs: list[Log]) -> bool:
    adopted = False
    for log in logs:
        for each in results:
            for phase in each.result.phases.values():
                if _is_log_of(each, phase, log):
                    each.logs.setdefault(phase.name, log)
                    adopted = True
    return adopted


def _is_log_of(gathered: Gathered, phase: Phase, log: Log) -> bool:
    workload, operation = workload_and_operation(phase.name)
    is_iors = BANDWIDTH.name in log.reading.values
    if operation != log.reading.operation or is_iors != is_bandwidth(phase.name):
        return False
    file = PurePath(log.source.name)
    is_named = phase_name(file.stem) == phase.name
    if is_named and any(PurePath(each.name).parent == file.parent for each in gathered.sources):
        return True
    # The script kept mdtest's files in mdt_easy, and the random reads use ior-easy's.
    folder = workload.replace("mdtest", "mdt(?:est)?").replace("-rnd4K-", "-").replace("-", "[-_]")
    return has_rate(phase, log) and (is_named or bool(re.search(folder, log.command, re.I)))


def has_rate(phase: Phase, log: Log) -> bool:
    # IOR prints two decimals of a low rate.
    digit = max(phase.rate.step, 0.01 / 1024)
    return math.isclose(phase.rate.value, log.rate, rel_tol=_SAME_RATE, abs_tol=digit)
