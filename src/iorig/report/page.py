"""One HTML file that needs nothing else: no script, no font, no network."""

from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined

from iorig.analysis.caveats import MEANINGS
from iorig.report.blocks import Page
from iorig.report.draw import draw
from iorig.report.wording import titled


def render(page: Page) -> bytes:
    environment = Environment(
        loader=PackageLoader("iorig.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    figure_numbers = count(1)
    html = environment.get_template("page.html").render(
        page=page,
        meanings=MEANINGS,
        titled=titled,
        kind=lambda block: type(block).__name__,
        draw=lambda figure: draw(figure, f"figure-{next(figure_numbers)}"),
    )
    return html.encode(errors="backslashreplace")
