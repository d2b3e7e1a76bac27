import os
import re

import pytest
from html_pages import ParsedPage
from simulated_runs import Arm, Simulation, fail_launch, flagged, report_page
from support import CHECKOUT, iorig, iorig_json

from iorig.analysis.findings import analyse
from iorig.report.terminal import report_lines
from iorig.tools.runs import read_results

OVERHEAD = {"answer": "overhead", "published": "cresco-posix-vs-pdi.csv"}


@pytest.fixture(scope="module")
def stand_in_run(tmp_path_factory):
    simulation = Simulation(
        parameters=OVERHEAD, pdi_runtime="stand-in", allocation={"shared_host": True}
    )
    return simulation.run_into(tmp_path_factory.mktemp("report") / "run")


@pytest.fixture(scope="module")
def document(stand_in_run):
    return iorig_json("report", stand_in_run.path)


def test_json_has_a_verdict_for_each_point_and_access(document):
    found = {(v["point"]["transferSize"], v["access"]): v for v in document["verdicts"]}
    assert {key: verdict["verdict"] for key, verdict in found.items()} == {
        ("128k", "write"): "slower",
        ("128k", "read"): "slower",
        ("256m", "write"): "equivalent",
        ("256m", "read"): "equivalent",
    }
    write = found["128k", "write"]
    assert (write["arm"], write["baseline"], write["pairs"]) == ("PDI", "POSIX", 10)
    # 4,096 transfers of 20 µs and an open of 400 µs, on top of 0.2 s.
    assert write["low"] < 1.411 < write["high"]
    assert document["tally"]["by_chance"] == 0.1
    (overhead,) = document["answer"]["overheads"]
    assert overhead["per_transfer_us"]["overall"]["value"] == pytest.approx(20, rel=0.05)


def test_every_verdict_and_plot_names_the_stand_in_and_the_storage(stand_in_run, document):
    page = ParsedPage(stand_in_run.report_file)
    ours = [svg for svg in page.texts["svg"] if "published" not in svg]
    assert len(ours) == 4
    titles = [*ours, *page.texts["h1"], *page.texts["title"], document["answer"]["sentence"]]
    for title in titles + [verdict["caveats"] for verdict in document["verdicts"]]:
        assert "PDI stand-in" in title and "container storage" in title


def test_the_page_needs_nothing_else_and_explains_its_flags(stand_in_run, document):
    page = ParsedPage(stand_in_run.report_file)
    assert not page.tags & {"script", "link", "img", "image", "iframe"}
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    identifiers = [f"#{value}" for name, value in page.attributes if name == "id"]
    assert links and set(links) <= set(identifiers)
    assert len(identifiers) == len(set(identifiers))
    assert {"cached", "unsynced", "short"} <= {flag["code"] for flag in document["flags"]}
    for flag in document["flags"]:
        assert flag["meaning"] in page.text and flag["advice"] in page.text


def test_the_terminal_answers_in_a_few_lines_at_the_margin_asked_for(stand_in_run):
    lines = iorig("report", stand_in_run.path, "--margin", "50").stdout.splitlines()
    assert len(lines) <= 12
    sentence = "Against POSIX, the PDI stand-in adds (.+) µs per transfer and (.+) µs per open"
    costs = re.match(sentence, lines[1]).groups()
    assert list(map(float, costs)) == pytest.approx([20, 400], rel=0.05)
    assert any("4 comparisons: 1 slower, 3 equivalent within ±50%" in line for line in lines)
    assert lines[-1] == f"Report: {stand_in_run.report_file}"


def test_overhead_says_once_that_it_times_the_call_path_and_advises_nothing(stand_in_run, document):
    method = (
        "This study times the call path and not the storage, so writes are not synced and reads "
        "come from the cache."
    )
    printed, page = iorig("report", stand_in_run.path).stdout, ParsedPage(stand_in_run.report_file)
    assert printed.count(method) == page.text.count(method) == 1
    assert document["answer"]["method"] == method
    assert "--set" not in printed and "Flag " not in printed
    assert "fsync=1" not in page.text and "coldRead=evict" not in page.text


def test_overhead_still_advises_on_a_cold_read_that_was_cached(tmp_path):
    run = Simulation(parameters=OVERHEAD | {"coldRead": "evict"}, rounds=1).run_into(tmp_path / "a")
    findings = analyse(flagged(read_results(run), "cached", operation="read"))
    printed = "\n".join(map(str, report_lines(report_page(findings), findings, None)))
    assert "Flag cached" in printed and "come from the cache" not in printed


def test_text_stays_text(tmp_path):
    nasty = ["$x^$ <script>", "[/red] a&b; 'é' \"漢\" -->", "_{{ 7*7 }} $\\frac$"]
    simulation = Simulation(
        matrix={"transferSize": ["1m", "4m"], "note": nasty[:1]},
        arms={nasty[1]: Arm(), nasty[2]: Arm(slowdown=2), nasty[0]: Arm()},
        question=nasty[0],
    )
    run = simulation.run_into(tmp_path / "a dir; $HOME é")
    fail_launch(run, 0, 1, 1, nasty[0] + nasty[1])
    printed = iorig("report", run.path).stdout
    page = ParsedPage(run.report_file)
    assert "script" not in page.tags
    assert page.texts["title"] == nasty[:1]
    assert all(text in page.text and text in printed for text in nasty)
    assert nasty[0] in page.texts["svg"][-1] and nasty[2] in page.texts["svg"][-1]
    assert str(run.report_file) in printed


def test_imported_results_get_ratios_marked_unpaired_and_no_interval(tmp_path):
    table = CHECKOUT / "recipes/published/cresco-posix-vs-pdi.csv"
    iorig("import", table, "--out", tmp_path / "run")
    document = iorig_json("report", tmp_path / "run")
    verdicts = document["verdicts"]
    assert (sum(each["ratio"] < 1 for each in verdicts), len(verdicts)) == (18, 48)
    keys = ("paired", "pairs", "low", "high", "verdict", "more_rounds")
    assert {tuple(map(each.get, keys)) for each in verdicts} == {
        (False, 0, None, None, "inconclusive", None)
    }
    assert "unpaired" in document["answer"]["sentence"]
    assert "unpaired" in ParsedPage(tmp_path / "run/report.html").texts["svg"][-1]


def test_a_run_that_has_not_started_reports_so(tmp_path):
    run = Simulation(parameters=OVERHEAD).plan_into(tmp_path / "run")
    document = iorig_json("report", run.path)
    assert (document["verdicts"], document["launches"]["pending"]) == ([], 40)
    assert "No answer yet" in ParsedPage(run.report_file).texts["h1"][0]


def test_the_answer_is_printed_even_where_the_page_cannot_be_written(tmp_path):
    run = Simulation(matrix={"nodes": ["1"]}).run_into(tmp_path / "run")
    run.report_file.mkdir()
    done = iorig("report", run.path, status=2)
    assert "PDI is slower than POSIX" in done.stdout and "Report:" not in done.stdout
    assert "Copy the run directory" in done.stderr


@pytest.mark.parametrize("margin", ["-1", "nan", "inf"])
def test_a_senseless_margin_is_refused(stand_in_run, margin):
    assert "--margin" in iorig("report", stand_in_run.path, "--margin", margin, status=2).stderr


def test_verdicts_need_no_library(stand_in_run, tmp_path):
    blocked = "import sys; sys.modules.update(numpy=None, matplotlib=None)"
    (tmp_path / "sitecustomize.py").write_text(blocked)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert "2 slower" in iorig("report", stand_in_run.path, env=environment).stdout
    assert "4 comparisons" in iorig("compare", *[stand_in_run.path] * 2, env=environment).stdout
