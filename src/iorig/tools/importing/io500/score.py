"""Checks the score that IO500 printed against the phases beside it."""

import math
from collections.abc import Iterator
from statistics import geometric_mean

from iorig.studies.io500 import Check
from iorig.tools.importing.io500.parsing import Phase, Printed, Result, Score

STANDARD_PHASES = (
    *(f"ior-{kind}-{step}" for kind in ("easy", "hard") for step in ("write", "read")),
    *(f"mdtest-easy-{step}" for step in ("write", "stat", "delete")),
    *(f"mdtest-hard-{step}" for step in ("write", "stat", "read", "delete")),
    "find",
)
CONCURRENT = "concurrent"
"""Its figure blends bandwidths and operations, so it is no rate, and belongs to neither mean."""


def is_bandwidth(phase: str) -> bool:
    return phase.startswith("ior")


def checks(result: Result) -> Iterator[Check]:
    """One for each score that was printed."""
    phases = list(result.phases.values())
    standard = [each for each in phases if each.name in STANDARD_PHASES]
    marked = [each for each in phases if each.scored]
    if result.score:
        # A standard run scores each line that it marks, also of a phase that is new to us.
        is_extended = result.extended or result.extended_score
        others = [each for each in marked if each not in standard and not is_extended]
        yield _check("standard", result.score, standard + others)
    if result.extended_score:
        yield _check(
            "extended", result.extended_score, [] if CONCURRENT in result.phases else marked
        )


def _check(mode: str, score: Score, phases: list[Phase]) -> Check:
    printed = (score.bandwidth, score.metadata, score.total)
    groups = [
        [each.rate for each in phases if is_bandwidth(each.name) is wanted]
        for wanted in (True, False)
    ]
    bandwidth, metadata = map(_mean, groups)
    means = (bandwidth, metadata, _mean([bandwidth, metadata]) if bandwidth and metadata else None)
    # Up to 2020, a phase that did not run made its mean zero. Since then it is left out.
    incomplete = sum(bool(each.rate.value) for each in phases) < len(STANDARD_PHASES)
    agree = [
        not mean or _within(own, mean) or (incomplete and not own.value)
        for own, mean in zip(printed, means, strict=True)
    ]
    product = score.bandwidth.value * score.metadata.value
    is_product = not agree[2] and math.isclose(score.total.value, product, rel_tol=1e-4)
    return Check(
        mode=mode,
        printed=tuple(each.value for each in printed),
        means=tuple(each.value if each else None for each in means),
        agrees=all(agree) if phases else None,
        total_is_product=is_product,
        # The release of 2020 marks only the phases.
        invalid=score.invalid or any(each.invalid for each in phases),
    )


def _mean(rates: list[Printed | None] | list[Printed]) -> Printed | None:
    """With the most by which the rounding of the rates can have moved it."""
    known = [each for each in rates if each and each.value]
    if not known:
        return None
    mean = geometric_mean(each.value for each in known)
    return Printed(mean, geometric_mean(each.value + each.step for each in known) - mean)


def _within(printed: Printed, mean: Printed) -> bool:
    return abs(printed.value - mean.value) <= printed.step + mean.step
