"""The report of a tuning. Only the rounds of confirmation give its gain."""

from collections import Counter
from collections.abc import Iterator

from iorig.analysis.verdicts import tally
from iorig.model.manifest import DEFAULT_MAX_ROUNDS
from iorig.model.tuning import DEFAULTS, label_of
from iorig.report.blocks import Answer, KeyFigure, Listing, Page, Section
from iorig.report.method import cache_sentences, setting_sentences, workload_sentences
from iorig.report.sections import failure_section, flag_section, provenance_section
from iorig.report.summary import subtitle
from iorig.report.wording import count, difference, interval_remark, listed
from iorig.tools.tune import sections
from iorig.tools.tune.outcome import Tuned
from iorig.tools.tune.script import SCRIPT_FILE, needing_change, no_settings, settings_script

_KEEP = "Keep the defaults"
_KEYS_OF_ANY_RUN = ("answer", "report", "repeat", "caveats", "flags", "margin_percent", "targets")
_MOST_REASONS = 3
# The race has dealt with these, by dropping the setting.
_ABOUT_CANDIDATES = ("refused-hint", "ineffective-hint", "layout-differs", "failed", "unpaired")


def tuning_page(tuned: Tuned) -> Page:
    findings, sentence = tuned.findings, _sentence(tuned)
    manifest, script = findings.results.manifest, _script(tuned, f"{sentence}.")
    answer = Answer(
        sentence=sentence,
        key_figures=list(_key_figures(tuned)),
        method=f"{tuned.tuning.subject} {_judged(tuned)}",
        minor_flags=(*_ABOUT_CANDIDATES, "noisy"),
        files={SCRIPT_FILE: script},
    )
    listing = Listing(script, f"{SCRIPT_FILE}, which lies beside this page.")
    every_section = [
        sections.confirmation_section(tuned),
        sections.settings_section(tuned),
        sections.race_section(tuned),
        Section("How to apply it", [listing] if tuned.winner else []),
        sections.proposal_section(tuned),
        sections.dropped_section(tuned),
        failure_section(findings),
        flag_section(findings, answer),
        provenance_section(findings),
    ]
    return Page(
        title=f"Which settings make {manifest.recipe} fastest?",
        subtitle=subtitle(findings),
        answer=answer,
        caveats=findings.caveats,
        caveat_meanings=findings.results.caveats,
        tally=tally([]),
        remarks=list(_remarks(tuned)),
        problems=list(_problems(tuned)),
        flags=list(findings.flag_counts),
        sections=[section for section in every_section if section.blocks],
        method=" ".join(_method(tuned, answer)),
    )


def tuning_document(tuned: Tuned, of_a_run: dict[str, object]) -> dict[str, object]:
    """For --json. The keys are promises."""
    race, ratio = tuned.race, tuned.ratio
    changes = tuned.winner.settings if tuned.winner else {}
    stages = [each.stage for each in race.results]
    return {
        "best": tuned.tuning.own_values | changes,
        "ratio": ratio and ratio.value,
        "low": ratio and ratio.low,
        "high": ratio and ratio.high,
        "verdict": race.verdict if tuned.finished else "inconclusive",
        "launches": tuned.launches,
        "changes": changes,
        "needs_change": needing_change(tuned.winner) if tuned.winner else [],
        "finalist": race.candidates[race.finalist].settings if race.finalist else None,
        "finished": tuned.finished,
        "confirmation_rounds": [n for n, stage in enumerate(stages, 1) if stage == "confirm"],
        "dropped": tuned.dropped,
        "untried": tuned.untried,
        "proposals": tuned.tuning.proposals,
    } | {key: of_a_run[key] for key in _KEYS_OF_ANY_RUN}


def _sentence(tuned: Tuned) -> str:
    race, ratio = tuned.race, tuned.ratio
    if not tuned.finished:
        return "No answer yet: the tuning has rounds to run"
    if DEFAULTS in tuned.source.faults and not race.confirmation.count:
        return "No answer: the defaults gave no valid measurement"
    if not race.finalist:
        return f"{_KEEP}: every candidate dropped out"
    if race.finalist in tuned.dropped:
        return f"{_KEEP}: the best candidate, {race.finalist}, dropped out while it was confirmed"
    if not ratio or ratio.low is None:
        return f"{_KEEP}: there were too few rounds to confirm the best candidate, {race.finalist}"
    if tuned.winner:
        gain = f"{difference(ratio.value)} than the defaults"
        return f"Use {race.finalist}, which is {gain} ({interval_remark(ratio)})"
    finding = {
        "slower": "is slower",
        "equivalent": f"is within ±{tuned.findings.margin_percent:g}% of them",
    }.get(race.verdict, "was not shown to be faster")
    return f"{_KEEP}: the best candidate, {race.finalist}, {finding} ({interval_remark(ratio)})"


def _script(tuned: Tuned, sentence: str) -> str:
    results = tuned.findings.results
    if not (tuned.winner and results.manifest.stack):
        return no_settings(sentence)
    own = (each for each in results.plan.configurations() if each.arm == tuned.race.finalist)
    widest = max(own, key=lambda each: each.nodes or 1)
    return settings_script(sentence, tuned.winner, widest, tuned.tuning, results.manifest.stack)


def _key_figures(tuned: Tuned) -> Iterator[KeyFigure]:
    race = tuned.race
    if tuned.winner and tuned.ratio:
        rounds = count(race.confirmation.count, "fresh round")
        yield KeyFigure("Gain", difference(tuned.ratio.value), f"on {rounds}")
    raced = sum(each.raced for each in tuned.tuning.candidates.values())
    names = {"race": "to race", "check": "to check the settings", "confirm": "to confirm"}
    points = len(tuned.findings.results.plan.points)
    stages: Counter[str] = Counter()
    for each in race.results:
        stages[names[each.stage]] += len(each.arms) * points
    yield KeyFigure("Candidates", f"{raced:,}")
    spent = ", ".join(f"{launches:,} {purpose}" for purpose, launches in stages.items())
    yield KeyFigure("Launches", f"{tuned.launches:,}", spent)


def _judged(tuned: Tuned) -> str:
    source, plan = tuned.source, tuned.findings.results.plan
    metric = listed(dict.fromkeys(each.label for each in source.metrics))
    operations = dict.fromkeys(name for _, name in source.operations)
    parts = [listed(operations)] if len(operations) > 1 else []
    parts += ["all points"] * (len(plan.points) > 1)
    how = "summed" if source.adds_up else "as a geometric mean"
    over = f", {how} over {' at '.join(parts)}" if parts else ""
    differ = any(len({c.bytes_per_pass for c in each.configurations}) > 1 for each in plan.points)
    scaled = ", for the amount of data that the defaults move" * (differ and source.adds_up)
    return f"Candidates are judged by {metric}{over}{scaled}."


def _remarks(tuned: Tuned) -> Iterator[str]:
    if not (winner := tuned.winner) or not tuned.leader:
        return
    leader = tuned.race.candidates[tuned.leader].settings
    if passengers := {n: value for n, value in leader.items() if n not in winner.settings}:
        yield f"The race's leader also had {label_of(passengers)}, which was not shown to matter."
    if names := needing_change(winner):
        yield (
            f"{SCRIPT_FILE} cannot set {listed(names)}, which needs a change to the program or "
            "to the command that starts it."
        )
    if len(names) < len(winner.settings):
        what = "the rest" if names else "it"
        yield f"To apply {what}, source {SCRIPT_FILE} before the program starts."


def _problems(tuned: Tuned) -> Iterator[str]:
    results, race = tuned.findings.results, tuned.race
    if fault := tuned.source.faults.get(DEFAULTS):
        yield f"A launch of the defaults does not count: {fault}"
    if not tuned.finished:
        if failure := next((each for each in results.failures if each.arm == DEFAULTS), None):
            yield f"A launch of the defaults failed: {failure.reason}"
        yield "`iorig resume` continues it."
        return
    for reason, number in Counter(tuned.dropped.values()).most_common(_MOST_REASONS):
        first = next(arm for arm, own in tuned.dropped.items() if own == reason)
        more = f" and {number - 1:,} more" * (number > 1)
        yield f"Dropped {first}{more}: {reason.rstrip('.')}."
    if tuned.untried:
        yield f"The budget left {count(len(tuned.untried), 'candidate')} untried."
    if race.out_of_budget and race.rules.budget_s is not None:
        yield "The budget ran out: `iorig resume` with a larger --budget goes on."
    elif race.verdict == "inconclusive" and race.is_promising:
        most = max(DEFAULT_MAX_ROUNDS, 2 * race.confirmation.count)
        yield f"A gain is still possible: `iorig resume` with --max-rounds {most} may show it."
    if tuned.winner and race.failures[race.finalist or ""]:
        yield f"One launch of the winner did not count: {tuned.source.faults[race.finalist or '']}"


def _method(tuned: Tuned, answer: Answer) -> Iterator[str]:
    race = tuned.race
    yield from setting_sentences(tuned.findings)
    yield from workload_sentences(tuned.findings)
    yield from cache_sentences(tuned.findings)
    yield answer.method
    yield (
        f"{count(len(tuned.ranking), 'candidate')} raced in "
        f"{count(len(race.rounds_of('race')), 'shuffled round')} (seed {race.rules.seed}), "
        "after each of which the slower ones were dropped."
    )
    if checks := race.rounds_of("check"):
        yield (
            f"In {count(len(checks), 'further round')}, the leader ran beside itself less each "
            "setting, and kept the settings without which it was slower."
        )
    if race.confirmation.count:
        yield (
            f"The finalist then ran against the defaults in "
            f"{count(race.confirmation.count, 'fresh round')}. Those alone give the ratio, the "
            "Hodges-Lehmann estimate over the rounds, and its 95% interval, a confidence sequence "
            "that holds whenever the rounds are stopped."
        )
