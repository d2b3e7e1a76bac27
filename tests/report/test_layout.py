from xml.etree import ElementTree

import pytest
from matplotlib.textpath import TextPath

from iorig.analysis.estimates import Estimate
from iorig.report.blocks import Figure, RatioChart, RatioRow
from iorig.report.draw import draw


@pytest.mark.parametrize("label", ["W" * 50, "i" * 50, r"$\oops$ " * 6])
def test_long_labels_lie_inside_the_drawing(label):
    rows = [RatioRow(label, Estimate(1.2, 1.1, 1.3), "slower")]
    chart = RatioChart(title=label * 4, caveats=[], x_label="time", margin_percent=5, rows=rows)
    (svg,) = draw(Figure(caption="", charts=[chart]), "figure").shown
    texts = [each for each in ElementTree.fromstring(svg).iter() if each.tag.endswith("}text")]
    (tick,) = (each for each in texts if "text-anchor: end" in each.get("style"))
    width = TextPath((0, 0), label.replace("$", r"\$"), size=9).get_extents().width
    assert 0 < float(tick.get("x")) - width < 12
    heading = [each for each in texts if "700" in each.get("style")]
    assert heading
    assert all(0 < float(each.get("x")) < 12 for each in heading)
    assert all(0 < float(each.get("y")) < float(tick.get("y")) - 9 for each in heading)
