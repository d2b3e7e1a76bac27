"""Everything that a run shows, whichever study it belongs to."""

from collections import Counter

from msgspec import Struct

from iorig.analysis.caveats import merge_caveats
from iorig.analysis.cells import Cell, Contrast, contrasts, gather_cells
from iorig.analysis.targets import Standing, standings
from iorig.analysis.unjudged import Unjudged, never_paired, unjudged
from iorig.analysis.verdicts import Verdict, planned_comparisons, verdicts_of
from iorig.model.measurement import Results, operations
from iorig.model.metric import Metric
from iorig.model.plan import CONTROL_ARM


class Findings(Struct, frozen=True, kw_only=True):
    results: Results
    margin_percent: float
    paired: bool
    """The arms ran together, in shuffled rounds. Imported results did not."""
    cells: list[Cell]
    contrasts: list[Contrast]
    verdicts: list[Verdict]
    """One for each contrast, in the same order."""
    unjudged: list[Unjudged]
    flag_counts: dict[str, int]
    """Measurements by flag, most frequent first."""
    caveats: tuple[str, ...]
    targets: list[Standing] = []

    @property
    def measured_cells(self) -> list[Cell]:
        """Those with a figure that counts, the control's apart."""
        return [cell for cell in self.cells if cell.figures and cell.arm != CONTROL_ARM]

    @property
    def accesses(self) -> list[str]:
        return operations(cell.access for cell in self.cells)

    @property
    def metrics(self) -> list[Metric]:
        """Those that are judged. A plan may mix them by point."""
        return list(dict.fromkeys(cell.metric for cell in self.cells))

    @property
    def points(self) -> list[dict[str, str]]:
        return [point.values for point in self.results.plan.points if not point.skipped]

    @property
    def arm_verdicts(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.arm != CONTROL_ARM]

    @property
    def control_verdicts(self) -> list[Verdict]:
        """The baseline against itself: the noise floor."""
        return [verdict for verdict in self.verdicts if verdict.arm == CONTROL_ARM]

    def parameter(self, name: str) -> str:
        """A recipe parameter that is the same for the whole run; empty if there is none."""
        first = next(self.results.plan.configurations(), None)
        return first.parameters.get(name, "").strip() if first else ""


def analyse(results: Results, margin_percent: float | None = None) -> Findings:
    if margin_percent is None:
        margin_percent = results.manifest.settings.margin_percent
    paired = not results.manifest.imported_from
    cells = gather_cells(results)
    # A race chooses which arms run again by their results, so its rounds give no verdict.
    judged = [] if results.manifest.settings.tuning else cells
    compared = contrasts(judged)
    # The controls are a family of their own, so that --control changes no arm's verdict.
    arms = [each for each in compared if each.arm.arm != CONTROL_ARM]
    controls = [each for each in compared if each.arm.arm == CONTROL_ARM]
    planned = planned_comparisons(results.plan, cells)
    of_arms = iter(verdicts_of(arms, margin_percent, paired=paired, planned=planned))
    of_controls = iter(verdicts_of(controls, margin_percent, paired=paired))
    left_open = [*unjudged(results, cells), *(never_paired(judged) if paired else ())]
    return Findings(
        results=results,
        margin_percent=margin_percent,
        paired=paired,
        cells=cells,
        contrasts=compared,
        verdicts=[
            next(of_controls if each.arm.arm == CONTROL_ARM else of_arms) for each in compared
        ],
        unjudged=[] if results.manifest.settings.tuning else left_open,
        flag_counts=dict(
            Counter(f for each in results.measurements for f in each.flags).most_common()
        ),
        caveats=merge_caveats(cell.caveats for cell in cells),
        targets=standings(results.manifest.settings.targets, cells),
    )
