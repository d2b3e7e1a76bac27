"""What a module of `iorig.studies` offers, as `STUDY`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from iorig.analysis.findings import Findings
from iorig.analysis.stopping import Rule
from iorig.model.extras import ExtraReader
from iorig.model.metric import Metric
from iorig.report.blocks import Answer, Section


@dataclass(frozen=True)
class Study:
    answer: Callable[[Findings], Answer] | None = None
    """For a run that has a valid measurement, and whose recipe names the study in `answer`."""
    metrics: Collection[str] = ()
    """The study speaks of these, if it names any. A run judged by another gets the plain answer."""
    side_by_side: Callable[[Findings, Findings], Answer] | None = None
    """The answer with which `iorig compare` opens, for two runs of the study."""
    appendix: Callable[[Findings], list[Section]] | None = None
    """Sections for the end of any recipe's report."""
    reader: ExtraReader | None = None
    needs: Rule | None = None
    """What its answer waits for, beyond the verdicts, in a run that stops by itself."""
    only_its_needs: bool = False
    """Its answer waits for nothing else."""

    def speaks_of(self, findings: Findings) -> bool:
        return self.knows(findings.metrics)

    def knows(self, metrics: Iterable[Metric]) -> bool:
        return not self.metrics or all(each.name in self.metrics for each in metrics)


Studies = Mapping[str, Study]
