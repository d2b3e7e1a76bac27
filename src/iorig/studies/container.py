"""The answer of `container-overhead`: bandwidth in the image, and the time to start it, apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import FALSE_ALARM_RATE, Estimate
from iorig.analysis.findings import Findings
from iorig.analysis.levels import margin_bounds
from iorig.analysis.pooling import Part, pooled
from iorig.analysis.sequences import FEWEST_ROUNDS, ConfidenceSequence
from iorig.analysis.stopping import Look, Rounds, open_pool
from iorig.model.metric import WALL_TIME
from iorig.model.plan import CONTROL_ARM, point_label
from iorig.report import plain
from iorig.report.blocks import Answer, KeyFigure, Section, Table
from iorig.report.points import naming_parameters, point_name
from iorig.report.study import Study
from iorig.report.wording import number
from iorig.results.flags import UNPAIRED
from iorig.studies._ior import ACCESSES, OF_BANDWIDTH

AIM_PERCENT = 2

_METHOD = (
    "The time of a launch less that of its writes and reads, in the image less native, within each "
    "round; with 95% intervals. It is paid once for each launch, and is no part of any bandwidth."
)


def answer(findings: Findings) -> Answer:
    compared = [each for each in findings.contrasts if findings.paired and each.log_ratios]
    in_image = [each for each in compared if each.arm.arm != CONTROL_ARM]
    overall = _bandwidth_ratio(in_image)
    if overall is None:
        return plain.answer(findings)
    ratios = {
        access: _bandwidth_ratio([each for each in in_image if each.arm.access == access])
        for access in ACCESSES
    }
    control = _bandwidth_ratio([each for each in compared if each.arm.arm == CONTROL_ARM])
    by_point = _start_up_differences(findings, in_image)
    start_up = _over_rounds(list(by_point.values()))
    aim = _aim(overall)

    sentence = f"In the image, bandwidth is {overall.value:.3f} of native ({_interval(overall)})"
    sentence += {
        "met": f", within the aim of {AIM_PERCENT}%",
        "missed": f", outside the aim of {AIM_PERCENT}%",
        "undecided": f", which does not settle whether it is within {AIM_PERCENT}%",
    }[aim]
    key_figures = [
        KeyFigure(f"{label}, of native", f"{ratio.value:.3f}", _interval(ratio))
        for label, ratio in (ratios | {CONTROL_ARM: control}).items()
        if ratio
    ]
    sections = []
    if start_up:
        sentence += f"; start-up takes {_seconds(start_up)} a launch"
        key_figures.append(KeyFigure("start-up", _seconds(start_up), _interval(start_up, " s")))
        sections.append(Section("Start-up", [_table(by_point, findings)], findings.caveats))
    return Answer(
        sentence=sentence,
        key_figures=key_figures,
        sections=sections,
        data={
            "bandwidth_ratio": ratios | {"overall": overall},
            "start_up_s": start_up,
            "aim": aim,
        },
    )


def needs(look: Look) -> Iterator[Cell]:
    """Whether the aim is met."""

    def is_open(parts: Sequence[Part], rounds: Rounds) -> bool:
        sequence = pooled(parts)
        may_decide = rounds.may_decide(sequence, FALSE_ALARM_RATE, margin_bounds(AIM_PERCENT))
        return may_decide and _aim(sequence.estimate().exp()) == "undecided"

    return open_pool(look, _bandwidth_parts(look.contrasts), is_open)


def _over_rounds(parts: Sequence[Part]) -> Estimate | None:
    sequence = pooled(parts)
    return sequence.estimate() if sequence.count else None


def _bandwidth_parts(contrasts: Sequence[Contrast]) -> list[Part]:
    """The inverse of the ratio of the times for the same bytes."""
    return [Part(each.arm, {n: -x for n, x in each.log_ratios.items()}) for each in contrasts]


def _bandwidth_ratio(contrasts: Sequence[Contrast]) -> Estimate | None:
    shift = _over_rounds(_bandwidth_parts(contrasts))
    return shift.exp() if shift else None


def _start_up_differences(findings: Findings, contrasts: Sequence[Contrast]) -> dict[str, Part]:
    measured: dict[tuple[str, str, int], float] = defaultdict(float)
    for each in findings.results.measurements:
        if UNPAIRED.code not in each.flags:
            measured[point_label(each.point), each.arm, each.round] += each.values.get("total_s", 0)
    differences: dict[str, Part] = {}
    for contrast in contrasts:
        label = point_label(contrast.arm.point)
        image, native = (
            {n: wall - measured[label, cell.arm, n] for n, wall in cell.values(WALL_TIME).items()}
            for cell in (contrast.arm, contrast.baseline)
        )
        if by_round := {n: image[n] - native[n] for n in image if n in native}:
            differences[label] = Part(contrast.arm, by_round)
    return differences


def _aim(ratio: Estimate) -> str:
    if ratio.low is None or ratio.high is None:
        return "undecided"
    least, most = 1 - AIM_PERCENT / 100, 1 + AIM_PERCENT / 100
    if least <= ratio.low and ratio.high <= most:
        return "met"
    return "missed" if ratio.high < least or ratio.low > most else "undecided"


def _interval(estimate: Estimate, unit: str = "") -> str:
    if estimate.low is None:
        return f"no interval under {FEWEST_ROUNDS} rounds"
    return f"95% interval {estimate.low:.3f} to {estimate.high:.3f}{unit}"


def _seconds(estimate: Estimate) -> str:
    return f"{number(abs(estimate.value), digits=2)} s {'less' if estimate.value < 0 else 'more'}"


def _table(by_point: dict[str, Part], findings: Findings) -> Table:
    points = {point_label(cell.point): cell.point for cell in findings.cells}
    names = naming_parameters(points.values())
    costs = {
        label: ConfidenceSequence(each.by_round.values()).estimate()
        for label, each in by_point.items()
    }
    return Table(
        caption=_METHOD,
        headings=["Point", "In the image", "Interval"],
        numeric=["In the image"],
        rows=[
            [point_name(points[label], names), _seconds(cost), _interval(cost, " s")]
            for label, cost in costs.items()
        ],
    )


STUDY = Study(answer, OF_BANDWIDTH, needs=needs)
