"""What a paragraph of method says of the statistics."""

from iorig.analysis.changes import Comparison
from iorig.analysis.findings import Findings


def run_statistics(findings: Findings) -> str:
    targets = (
        " A target is set against a sign confidence sequence for the median, which stays valid "
        "wherever the rounds stop. The targets share a 5% chance of any wrong verdict."
    )
    return _figures(findings) + targets * bool(findings.targets)


def _figures(findings: Findings) -> str:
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
        "those pairs. "
        f"{_verdicts(findings.margin_percent)}"
    )


def comparison_statistics(comparison: Comparison) -> str:
    relative = any(each.relative_to for each in comparison.changes)
    return (
        "The two runs were not paired in time. "
        + "An arm is taken relative to the baseline of its own run. " * relative
        + "A ratio is the Hodges-Lehmann estimate from every launch of one run against every "
        "launch of the other. " + _verdicts(comparison.margin_percent)
    )


def _verdicts(margin_percent: float) -> str:
    return (
        "Its interval is the intersection of a t and a sign confidence sequence, which stays valid "
        "wherever the rounds stop. "
        f"A difference whose interval lies within ±{margin_percent:g}% counts as equivalent. "
        "The intervals are widened beyond 95% to hold the false discovery rate to 5%."
    )
