"""The answer of `collective-aggregation`: the plain one, and what the library was promised."""

from dataclasses import replace

from iorig.analysis.findings import Findings
from iorig.report import plain
from iorig.report.blocks import Answer
from iorig.report.study import Study

_PROMISE = "iorig_aggregation_sole_writer=1"
_METHOD = (
    "With soleWriter=1, the library was promised that nothing else writes to the file, so it may "
    "rewrite the gaps between regions, as ROMIO does. Without that promise, which is its default, "
    "it can write much more slowly: --set soleWriter=0 measures that."
)


def answer(findings: Findings) -> Answer:
    promised = any(_PROMISE in each.command for each in findings.results.plan.configurations())
    return replace(plain.answer(findings), method=_METHOD if promised else "")


STUDY = Study(answer)
