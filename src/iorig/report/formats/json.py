"""One JSON object."""

import msgspec

from iorig.report.formats import Report


def render(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report.document)).decode() + "\n"
