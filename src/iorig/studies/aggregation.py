"""The answer of `collective-aggregation`: the plain one, and who may rewrite gaps."""

from dataclasses import replace

from iorig.analysis.findings import Findings
from iorig.report import plain
from iorig.report.blocks import Answer
from iorig.report.study import Study

_PROMISE = "iorig_aggregation_sole_writer=1"
_PROMISED = (
    "With soleWriter=1, the library was promised that nothing else writes to the file, so it may "
    "rewrite the gaps between regions, as ROMIO does. Without that promise, which is its default, "
    "it can write much more slowly: --set soleWriter=0 measures that."
)
_GAPS_KEPT = (
    "With soleWriter=0, no arm rewrites the gaps between regions, so none could lose another "
    "writer's bytes. Where there are gaps, ROMIO therefore neither aggregates nor sieves its "
    "writes, and OMPIO does not sieve them."
)


def answer(findings: Findings) -> Answer:
    configurations = list(findings.results.plan.configurations())
    applies = {
        _PROMISED: any(_PROMISE in each.command for each in configurations),
        _GAPS_KEPT: any(each.parameters.get("soleWriter") == "0" for each in configurations),
    }
    return replace(plain.answer(findings), method=" ".join(filter(applies.get, applies)))


STUDY = Study(answer)
