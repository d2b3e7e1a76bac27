import pytest
from simulated_runs import Arm, Simulation, report_page

from iorig.analysis.findings import analyse
from iorig.report.terminal import report_lines
from iorig.report.wording import span
from iorig.tools.runs import read_results


@pytest.mark.parametrize(
    ("ratios", "words"),
    [
        ([19.73], "20 times slower"),
        ([0.05], "20 times faster"),
        ([1.9999], "2.0 times slower"),
        ([1.25], "25.0% slower"),
        ([0.8], "25.0% faster"),
        ([15, 26], "15 to 26 times slower"),
        ([1.04, 2.3], "1.04 to 2.3 times slower"),
        ([0.25, 0.8], "1.25 to 4.0 times faster"),
        ([0.8, 1.1], "25.0% faster to 10.0% slower"),
        ([0.8, 1], "0.0% to 25.0% faster"),
    ],
)
def test_a_ratio_in_words(ratios, words):
    assert span(ratios) == words


def test_the_terminal_says_what_a_flag_means_before_how_to_avoid_it(tmp_path):
    run = Simulation(arms={"A": Arm(), "B": Arm(slowdown=20)}, noise=0.001).run_into(tmp_path / "a")
    findings = analyse(read_results(run))
    text = "\n".join(map(str, report_lines(report_page(findings), findings, None)))
    flag = findings.results.flags["short"]
    assert f"{flag.meaning} {flag.advice}" in text
    assert "B is 20 times slower (95% interval 20 times slower)" in text
    assert "Chance" not in text
