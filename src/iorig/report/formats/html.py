"""One HTML file that needs nothing else: no script, no font, no network."""

import re
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from iorig.analysis.caveats import MEANINGS
from iorig.report.blocks import Figure, Page
from iorig.report.formats import Report
from iorig.report.libraries import can_draw
from iorig.report.wording import titled

_OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]*(?: (?:\w+=\w+|\d+))?")


def render(report: Report) -> str:
    return page_file(report.page).decode()


def page_file(page: Page) -> bytes:
    environment = Environment(
        loader=PackageLoader("iorig.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    figure_numbers = count(1)

    def drawing(figure: Figure) -> object:
        from iorig.report.draw import draw

        return draw(figure, f"figure-{next(figure_numbers)}")

    html = environment.get_template("page.html").render(
        page=page,
        meanings={**page.caveat_meanings, **MEANINGS},
        titled=titled,
        kind=lambda block: type(block).__name__,
        draw=drawing if can_draw() else None,
    )
    return html.encode(errors="backslashreplace")


def _prose(text: str) -> Markup:
    """Sets options as code, so that no line breaks between their hyphens."""
    return Markup(_OPTION.sub(r"<code>\g<0></code>", str(escape(text))))
