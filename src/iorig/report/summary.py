"""The report of a run, as a page to render or print."""

from collections.abc import Iterator
from statistics import median

from iorig.analysis.findings import Findings
from iorig.analysis.verdicts import tally
from iorig.model.errors import InputError
from iorig.report import sections
from iorig.report.answers import DEFAULT_KIND, answer_function
from iorig.report.blocks import Answer, Page, Section
from iorig.report.every_point import table_section
from iorig.report.published import published_section
from iorig.report.unjudged import explanations, no_verdict_note, noted, noted_answer
from iorig.report.wording import BY_RATE, capitalised, count, listed, tally_sentence
from iorig.results.flags import FLAGS, UNPAIRED

_MOST_ROUNDS_ADVISED = 300


def report_page(findings: Findings) -> Page:
    problems = list(_problems(findings))
    # A misspelt parameter, or one from a later iorig, must not cost anyone the rest of the report.
    try:
        answer = _answer(findings, findings.parameter("answer") or DEFAULT_KIND)
    except InputError as error:
        answer = _answer(findings, DEFAULT_KIND)
        problems.append(f"This is the plain answer: {error}")
    published: list[Section] = []
    try:
        published = [published_section(findings)] if findings.parameter("published") else []
    except InputError as error:
        problems.append(f"The published result is left out: {error}")

    manifest = findings.results.manifest
    note = capitalised(no_verdict_note(findings.unjudged, findings.points, findings.caveats))
    answer = noted_answer(answer, note)
    bandwidth = [] if answer.draws_bandwidth else [sections.bandwidth_section(findings)]
    every_section = [
        sections.failure_section(findings),
        sections.no_verdict_section(findings),
        *answer.sections,
        *(noted(each, note) for each in [*bandwidth, sections.ratio_section(findings)]),
        *answer.details,
        table_section(findings),
        sections.flag_section(findings, answer),
        *(noted(each, note) for each in published),
        sections.provenance_section(findings),
    ]
    return Page(
        title=manifest.question or manifest.recipe,
        subtitle=_subtitle(findings),
        answer=answer,
        caveats=findings.caveats,
        tally=tally(findings.arm_verdicts),
        remarks=list(_remarks(findings)),
        problems=problems,
        flags=list(findings.flag_counts),
        sections=[section for section in every_section if section.blocks],
    )


def _answer(findings: Findings, kind: str) -> Answer:
    function = answer_function(kind)
    if any(cell.counts for cell in findings.cells):
        return function(findings)
    results = findings.results
    if results.status.failed and not results.status.done:
        return Answer(sentence="No answer: every launch so far has failed")
    if findings.cells:
        return Answer(sentence="No answer: every measurement carries a flag that keeps it out")
    if results.status.done:
        return Answer(sentence="No answer: no launch printed results in IOR's format")
    return Answer(sentence="No answer yet: no round has finished")


def _subtitle(findings: Findings) -> str:
    manifest, status = findings.results.manifest, findings.results.status
    if manifest.imported_from:
        rows = count(len(findings.results.rows), "row")
        return f"{rows} imported from {count(len(manifest.imported_from), 'source')}"
    parts = [
        manifest.recipe,
        f"{manifest.settings.scale} scale",
        f"{count(status.done, 'launch')} on {manifest.site.name}",
    ]
    if stack := manifest.stack:
        parts += [stack.filesystem, f"{stack.engine.kind} engine"]
    return ", ".join(parts)


def _remarks(findings: Findings) -> Iterator[str]:
    if any(each.ratio for each in findings.arm_verdicts) and not findings.paired:
        yield (
            "Imported runs were not paired in time: their ratios have no interval, and drift of "
            "the machine would look like a difference."
        )
    elif findings.arm_verdicts and findings.paired:
        yield tally_sentence(tally(findings.arm_verdicts), findings.margin_percent)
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
    if (more := findings.more_rounds) and not findings.results.status.pending:
        yield _advice(findings, more)


def _advice(findings: Findings, more: int) -> str:
    rough = all(each.low is None for each in findings.arm_verdicts)
    gain = "give intervals" if rough else "settle half of the inconclusive ones"
    if more > _MOST_ROUNDS_ADVISED:
        return (
            f"It would take about {more:,} more rounds to {gain}: "
            "longer phases, a quieter machine or a wider margin will do it sooner."
        )
    rounds = findings.results.manifest.settings.rounds + more
    return (
        f"About {count(more, 'more round')} would {gain}: "
        f"repeat the command with --rounds {rounds}."
    )


def _problems(findings: Findings) -> Iterator[str]:
    results, status = findings.results, findings.results.status
    of_all = f"of {count(status.planned, 'launch')}"
    if status.failed:
        first = f" The first: {results.failures[0].reason}" if results.failures else ""
        yield f"{status.failed:,} {of_all} failed.{first}"
    if status.pending:
        yield f"{status.pending:,} {of_all} have yet to run: the same `iorig run` resumes."
    if status.skipped:
        yield f"{status.skipped:,} {of_all} were skipped, as beyond the site's limits."
    if wrong := [c for c in findings.flag_counts if FLAGS[c].excludes and c != UNPAIRED.code]:
        yield f"Launches flagged {listed(wrong)} are kept out of every figure and verdict."
    yield from explanations(findings.unjudged)
