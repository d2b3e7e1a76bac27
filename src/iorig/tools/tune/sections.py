"""The sections of a tuning's page. One with nothing to show has no blocks."""

import math
from collections.abc import Iterator
from statistics import median

from iorig.analysis.levels import judge, margin_bounds
from iorig.analysis.sequences import ConfidenceSequence
from iorig.model.plan import CONTROL_ARM
from iorig.model.tuning import DEFAULTS, label_of
from iorig.report.blocks import (
    Badge,
    Block,
    Figure,
    LineChart,
    RatioChart,
    RatioRow,
    Sample,
    Section,
    Series,
    Table,
)
from iorig.report.figures import ratio_label
from iorig.report.wording import count, difference
from iorig.tools.tune.outcome import Tuned

_NAMED_IN_THE_CHART = 4
_OTHERS = "other candidates"
_LONGEST_LABEL = 44


def confirmation_section(tuned: Tuned) -> Section:
    race, margin = tuned.race, tuned.findings.margin_percent
    if not (race.finalist and tuned.ratio):
        return Section("The confirmation", [])
    rows = [RatioRow(_short(race.finalist), tuned.ratio, race.verdict)]
    if (control := ConfidenceSequence(race.confirmed(CONTROL_ARM).values())).count:
        verdict = judge(control.bounds(), margin_bounds(margin))
        rows.append(RatioRow("the defaults again", control.estimate().exp(), verdict))
    chart = RatioChart(
        title="Against the defaults",
        caveats=tuned.findings.caveats,
        x_label=ratio_label("the defaults"),
        margin_percent=margin,
        rows=rows,
    )
    first = len(race.results) - len(race.rounds_of("confirm"))
    speeds = [Sample(first + n, math.exp(-x)) for n, x in race.confirmed(race.finalist).items()]
    level = [Sample(each.x, 1) for each in speeds]
    series = [Series(race.finalist, speeds), Series(DEFAULTS, level, dashed=True)]
    caption = (
        f"{race.finalist} against the defaults, in {count(len(speeds), 'round')} that had no part "
        f"in choosing it. The bar is the 95% interval, and the band the margin of ±{margin:g}%."
    )
    by_round = f"The speed of {race.finalist} in each round that had no part in choosing it."
    figures = [
        Figure(caption=caption, charts=[chart]),
        Figure(caption=by_round, charts=[_speeds("In each round", series, tuned)]),
    ]
    return Section("The confirmation", figures)


def settings_section(tuned: Tuned) -> Section:
    return Section("Which settings mattered", [*_check_blocks(tuned), *_value_table(tuned)])


def mattered(tuned: Tuned) -> list[tuple[str, bool, float | None]]:
    """For each of the leader's settings: whether it stayed, and the cost without it."""
    race = tuned.race
    if not (tuned.leader and race.finalist):
        return []
    kept, found = race.candidates[race.finalist].settings, {}
    for leader in dict.fromkeys(map(race.leader_of, race.rounds_of("check"))):
        for name, simpler in race.candidates[leader].without.items():
            if losses := race.losses(leader, simpler):
                found[name] = math.exp(ConfidenceSequence(losses).centre)
    if len(kept) == 1 and tuned.ratio:
        found[next(iter(kept))] = 1 / tuned.ratio.value
    return [
        (name, bool(tuned.winner) and name in kept, found.get(name))
        for name in race.candidates[tuned.leader].settings
    ]


def _check_blocks(tuned: Tuned) -> Iterator[Block]:
    if not (tuned.finished and tuned.leader and (effects := mattered(tuned))):
        return
    settings = tuned.race.candidates[tuned.leader].settings
    rows: list[list[str | Badge]] = [
        [
            label_of({name: settings[name]}),
            Badge("advised", "faster") if kept else Badge("not advised", "inconclusive"),
            difference(loss) if loss else "not measured alone",
            _reason(tuned, name, kept=kept),
        ]
        for name, kept, loss in effects
    ]
    yield Table(
        caption="The settings of the race's leader, each left out in turn on further rounds.",
        headings=["Setting", "Advice", "Without it", "Why"],
        rows=rows,
    )


def _reason(tuned: Tuned, name: str, *, kept: bool) -> str:
    race = tuned.race
    finalist = race.candidates[race.finalist or DEFAULTS]
    if kept:
        is_tested = name in finalist.without and race.can_run(finalist.without[name])
        return "Leaving it out was slower." if is_tested else "The other settings need it."
    if name in finalist.settings:
        return "The confirmation showed no gain."
    return "It was not shown to add anything."


def _value_table(tuned: Tuned) -> Iterator[Table]:
    candidates, rows = tuned.race.candidates, []
    if len(tuned.tuning.over) < 2:
        return
    for name, values in tuned.tuning.over.items():
        own = tuned.tuning.own_values.get(name, "")
        for value in values:
            ratios = [
                tuned.seeming_ratio(arm)
                for arm in tuned.ranking
                if (candidates[arm].settings.get(name) or own) == (value or own)
            ]
            if ratios:
                figures = [difference(median(ratios)), difference(min(ratios)), str(len(ratios))]
                rows.append([name, value or "the recipe's own", *figures])
    headings = ["Name", "Value", "Median candidate", "Best candidate", "Candidates"]
    caption = (
        "Every value, by the candidates that had it, against the defaults. A name whose values "
        "are all alike made little difference. The race's figures are no verdict."
    )
    if rows:
        yield Table(caption=caption, headings=headings, rows=rows, numeric=headings[2:])


def race_section(tuned: Tuned) -> Section:
    race, ranking = tuned.race, tuned.ranking
    if not ranking or DEFAULTS not in race.standings.scores:
        return Section("The race", [])
    rounds = len(race.rounds_of("race"))
    costs = {
        arm: {n + 1: cost for n, cost in race.standings.adjusted(arm).items() if n < rounds}
        for arm in ranking
    }
    # Whoever stayed longest comes first.
    ranking = sorted(ranking, key=lambda arm: (arm != tuned.leader, -len(costs[arm])))
    usual = race.standings.scores[DEFAULTS]
    series = [
        Series(
            arm if place < _NAMED_IN_THE_CHART else _OTHERS,
            [Sample(n, math.exp(usual - cost)) for n, cost in costs[arm].items()],
            dashed=place >= _NAMED_IN_THE_CHART,
        )
        for place, arm in enumerate(ranking)
    ]
    figure = Figure(
        caption="Each marker is a launch, and a line ends where its candidate was dropped. "
        "A change in the whole machine from one round to the next is taken out.",
        charts=[_speeds("Every candidate", series, tuned)],
    )
    table = Table(
        caption="The race flatters its leaders, which were also lucky. Its figures are no verdict.",
        headings=["Candidate", "Rounds", "Against the defaults"],
        rows=[[a, str(len(costs[a])), difference(tuned.seeming_ratio(a))] for a in ranking],
        numeric=["Rounds", "Against the defaults"],
    )
    return Section("The race", [figure, table])


def dropped_section(tuned: Tuned) -> Section:
    untried = "the budget ran out before its turn" if tuned.finished else "it has yet to run"
    reasons = tuned.dropped | dict.fromkeys(tuned.untried, untried)
    rows = [[arm, reason] for arm, reason in reasons.items()]
    table = Table(headings=["Candidate", "Why"], rows=rows)
    return Section("Candidates that dropped out", [table] if rows else [])


def proposal_section(tuned: Tuned) -> Section:
    rows = [[label_of(each.settings), each.why] for each in tuned.tuning.proposals]
    table = Table(
        caption="Proposed by rule from the access pattern, the MPI and the file system.",
        headings=["Candidate", "Why"],
        rows=rows,
    )
    return Section("Why these candidates", [table] if rows else [])


def _speeds(title: str, series: list[Series], tuned: Tuned) -> LineChart:
    return LineChart(
        title=title,
        caveats=tuned.findings.caveats,
        x_label="round",
        y_label="speed (defaults = 1)",
        x_ticks={sample.x: f"{sample.x:g}" for each in series for sample in each.samples},
        series=series,
        log_x=False,
        y_reach=1,
    )


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else "the finalist"
