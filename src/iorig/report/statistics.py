"""What a paragraph of method says of the statistics."""

from iorig.analysis.changes import Comparison
from iorig.analysis.findings import Findings


def run_statistics(findings: Findings) -> str:
    if not findings.verdicts:
        return "A figure is the median over launches, each the median of its repetitions."
    if not findings.paired:
        return (
            "A ratio is that of two medians. It has no interval, because the arms were not "
            "interleaved in time."
        )
    return (
        "A launch counts as the median of its repetitions, and is paired with the baseline's "
        "launch of the same round. A ratio is the Hodges-Lehmann estimate from the logarithms of "
        "those pairs, with the exact 95% interval of Wilcoxon's signed-rank test. "
        f"{_verdicts(findings.margin_percent)}"
    )


def comparison_statistics(comparison: Comparison) -> str:
    return (
        "The two runs were not paired in time. A ratio is the Hodges-Lehmann estimate from every "
        "launch of one run against every launch of the other, with the exact 95% interval of the "
        f"rank-sum test. {_verdicts(comparison.margin_percent)}"
    )


def _verdicts(margin_percent: float) -> str:
    return (
        f"A difference whose interval lies within ±{margin_percent:g}% counts as equivalent. "
        "The intervals are not corrected for their number."
    )
