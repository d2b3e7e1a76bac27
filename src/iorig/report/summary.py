"""The report of a run, as a page to render or print."""

from collections.abc import Iterator
from statistics import median

from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import tally
from iorig.model.errors import InputError, unknown_name
from iorig.model.plan import point_label
from iorig.report import plain, sections
from iorig.report.at_limit import at_limit_remarks, at_limit_section
from iorig.report.blocks import Answer, Page, Section
from iorig.report.every_point import table_section
from iorig.report.open_verdicts import open_remarks
from iorig.report.study import Studies, Study
from iorig.report.targets import led_by_targets
from iorig.report.unjudged import explanations, no_verdict_note, noted, noted_answer
from iorig.report.wording import BY_RATE, capitalised, count, listed, tally_sentence
from iorig.system.units import format_duration

_PLAIN = "plain"


def report_page(findings: Findings, studies: Studies) -> Page:
    problems = list(_problems(findings))
    # A misspelt parameter, or one from a later iorig, must not cost anyone the rest of the report.
    try:
        answer = _answer(findings, _study(findings, studies))
    except InputError as error:
        answer = _answer(findings, Study())
        problems.append(f"This is the plain answer: {error}")
    appendices: list[Section] = []
    for study in studies.values():
        try:
            if study.appendix and study.speaks_of(findings):
                appendices += study.appendix(findings)
        except InputError as error:
            problems.append(str(error))

    manifest = findings.results.manifest
    note = capitalised(no_verdict_note(findings.unjudged, findings.points, findings.caveats))
    answer = led_by_targets(noted_answer(answer, note), findings)
    medians = [] if answer.draws_metric else sections.metric_sections(findings)
    every_section = [
        sections.failure_section(findings),
        sections.no_verdict_section(findings),
        *answer.sections,
        *(noted(each, note) for each in [*medians, sections.ratio_section(findings)]),
        *answer.details,
        *([] if answer.lists_points else [at_limit_section(findings), table_section(findings)]),
        sections.flag_section(findings, answer),
        *(noted(each, note) for each in appendices),
        sections.provenance_section(findings),
    ]
    return Page(
        title=manifest.question or manifest.recipe,
        subtitle=subtitle(findings),
        answer=answer,
        caveats=findings.caveats,
        caveat_meanings=findings.results.caveats,
        tally=tally(findings.arm_verdicts),
        remarks=[*_remarks(findings), *(() if answer.lists_points else at_limit_remarks(findings))],
        problems=[*answer.notices, *problems],
        flags=list(findings.flag_counts),
        sections=[section for section in every_section if section.blocks],
    )


def joint_answer(first: Findings, second: Findings, studies: Studies) -> Answer | None:
    """None unless both are measured runs of one study, and that study has such an answer."""
    study = studies.get(name := first.parameter("answer"))
    if not (study and study.side_by_side and name == second.parameter("answer")):
        return None
    fitting = all(run.measured_cells and study.speaks_of(run) for run in (first, second))
    return study.side_by_side(first, second) if fitting else None


def _study(findings: Findings, studies: Studies) -> Study:
    known = {_PLAIN: Study()} | {name: study for name, study in studies.items() if study.answer}
    if (name := findings.parameter("answer") or _PLAIN) not in known:
        raise unknown_name("kind of answer", name, known)
    return known[name]


def _answer(findings: Findings, study: Study) -> Answer:
    if any(cell.counts for cell in findings.cells):
        own = study.answer if study.speaks_of(findings) else None
        return (own or plain.answer)(findings)
    results = findings.results
    if results.status.failed and not results.status.done:
        return Answer(sentence="No answer: every launch so far has failed")
    if empty := [cell.metric.label for cell in findings.cells if cell.launches]:
        return Answer(sentence=f"No answer: no launch gave a value above zero for {empty[0]}")
    if findings.cells:
        return Answer(sentence="No answer: every measurement carries a flag that keeps it out")
    if results.status.done:
        return Answer(sentence="No answer: no launch printed a measurement")
    return Answer(sentence="No answer yet: no round has finished")


def subtitle(findings: Findings) -> str:
    manifest, status = findings.results.manifest, findings.results.status
    if manifest.imported_from:
        rows = count(len(findings.results.measurements), "row")
        return f"{rows} imported from {count(len(manifest.imported_from), 'source')}"
    parts = [
        manifest.recipe,
        f"{manifest.settings.scale} scale",
        f"{count(status.done, 'launch')} on {manifest.site.name}",
    ]
    if stack := manifest.stack:
        parts += [stack.filesystem, *([f"{stack.engine.kind} engine"] if stack.engine else [])]
    return ", ".join(parts)


def _remarks(findings: Findings) -> Iterator[str]:
    if any(each.ratio for each in findings.arm_verdicts) and not findings.paired:
        yield (
            "Imported runs were not paired in time: their ratios have no interval, and drift of "
            "the machine would look like a difference."
        )
    elif findings.arm_verdicts and findings.paired:
        yield tally_sentence(tally(findings.arm_verdicts), findings.margin_percent)
        yield from open_remarks(findings.arm_verdicts)
    if any(each.by_rate for each in findings.verdicts):
        yield BY_RATE
    if controls := [each for each in findings.control_verdicts if each.ratio]:
        typical = median(abs((each.ratio or 1) - 1) for each in controls)
        counts = tally(controls)
        yield (
            f"Noise floor: the baseline differs from itself by {typical:.1%} at a typical point, "
            f"and is called slower or faster in {counts.slower + counts.faster} of "
            f"{count(counts.total, 'comparison')}."
        )


def _problems(findings: Findings) -> Iterator[str]:
    results, status = findings.results, findings.results.status
    of_all = f"of {count(status.planned, 'launch')}"
    if status.failed:
        first = f" The first: {results.failures[0].reason}" if results.failures else ""
        yield f"{status.failed:,} {of_all} failed.{first}"
    if status.pending:
        yield f"{status.pending:,} {of_all} have yet to run: the same `iorig run` resumes."
    if (budget_s := results.manifest.settings.budget_s) and not status.pending:
        begun = [cell.point for cell in findings.cells] + [each.point for each in results.failures]
        if unmeasured := len({*map(point_label, findings.points)} - {*map(point_label, begun)}):
            yield (
                f"The budget of {format_duration(budget_s)} left {unmeasured:,} of "
                f"{count(len(findings.points), 'point')} without a round."
            )
    if status.skipped:
        yield f"{status.skipped:,} {of_all} were skipped, as beyond the site's limits."
    if wrong := [c for c in findings.flag_counts if results.flags[c].invalidates]:
        yield f"Launches flagged {listed(wrong)} are kept out of every figure and verdict."
    yield from explanations(findings.unjudged)
