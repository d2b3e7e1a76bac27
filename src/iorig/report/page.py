"""One HTML file that needs nothing else: no script, no font, no network."""

import re
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from iorig.analysis.caveats import MEANINGS
from iorig.report.blocks import Page
from iorig.report.draw import draw
from iorig.report.wording import titled

_OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]*(?: (?:\w+=\w+|\d+))?")


def render(page: Page) -> bytes:
    environment = Environment(
        loader=PackageLoader("iorig.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["prose"] = _prose
    figure_numbers = count(1)
    html = environment.get_template("page.html").render(
        page=page,
        meanings={**page.caveat_meanings, **MEANINGS},
        titled=titled,
        kind=lambda block: type(block).__name__,
        draw=lambda figure: draw(figure, f"figure-{next(figure_numbers)}"),
    )
    return html.encode(errors="backslashreplace")


def _prose(text: str) -> Markup:
    """Sets options as code, so that no line breaks between their hyphens."""
    return Markup(_OPTION.sub(r"<code>\g<0></code>", str(escape(text))))
