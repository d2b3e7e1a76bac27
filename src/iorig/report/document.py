"""What `iorig report` and `iorig compare` print with --json. The keys are promises."""

from pathlib import Path

from iorig.analysis.changes import Comparison
from iorig.analysis.findings import Findings
from iorig.report.blocks import Page
from iorig.report.targets import target_documents
from iorig.report.wording import titled


def report_document(page: Page, findings: Findings, file: Path | None) -> dict[str, object]:
    flags = findings.results.flags
    return {
        "report": str(file) if file else None,
        "answer": _answer(page),
        "caveats": page.caveats,
        "launches": findings.results.status,
        "margin_percent": findings.margin_percent,
        "tally": page.tally,
        "more_rounds": None,
        "flags": [
            {
                "code": code,
                "rows": rows,
                "meaning": flags[code].meaning,
                "advice": page.answer.advice(flags[code]),
            }
            for code, rows in findings.flag_counts.items()
        ],
        "verdicts": findings.verdicts,
        "no_verdict": findings.unjudged,
        "targets": target_documents(page.answer, findings),
    }


def comparison_document(page: Page, comparison: Comparison, file: Path | None) -> dict[str, object]:
    return {
        "report": str(file) if file else None,
        "answer": _answer(page),
        "caveats": page.caveats,
        "paired": False,
        "margin_percent": comparison.margin_percent,
        "tally": page.tally,
        "differences": comparison.differences,
        "changes": comparison.changes,
        "unmatched": comparison.unmatched,
        "no_verdict": comparison.unjudged,
    }


def _answer(page: Page) -> dict[str, object]:
    answer = page.answer
    method = {"method": answer.method} if answer.method else {}
    return {"sentence": titled(f"{answer.sentence}.", page.caveats), **method, **answer.data}
