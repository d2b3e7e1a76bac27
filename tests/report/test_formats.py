"""Markdown, LaTeX and the files of figures, as their readers' own tools see them."""

import csv
import os
import re
import string
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from simulated_runs import Arm, Simulation
from support import iorig, iorig_json

from iorig.analysis.estimates import Estimate
from iorig.analysis.verdicts import Tally
from iorig.report import blocks
from iorig.report.figure_files import write_figures
from iorig.report.formats import Format, Report

AWKWARD = [
    string.punctuation,
    "[first] --- ``quoted'' !` ?`",
    "*star \\end{document} \\input{/etc/passwd} ^^5c",
    "Zoë İß Ω µ 漢字 🚀 \u202e \x07 \u0301 ǖ",
    "=1+1 <b>&amp; | `x` $y$ _z_",
    "1. item\n\n# title",
    "W" * 3000,
    "many words " * 500,
]
COLUMN_POINTS = 3.33 * 72


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    simulation = Simulation(
        arms={"POSIX": Arm(), "PDI": Arm("PDI", slowdown=1.5)},
        parameters={"fsync": "1", "coldRead": "evict"},
        versions={"mpi": "Open MPI 5.0.7"},
        pdi_runtime="stand-in",
        allocation={"shared_host": True, "cpu_model": "EPYC 7742"},
    )
    return simulation.run_into(tmp_path_factory.mktemp("formats") / "run").path


def page_of(*content, title="title"):
    return blocks.Page(
        title=title,
        subtitle=title,
        answer=blocks.Answer(sentence=title),
        caveats=[],
        caveat_meanings={},
        tally=Tally.of([]),
        remarks=[],
        problems=[],
        flags=[],
        sections=[blocks.Section(title, content)],
    )


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout


def compiled(source, folder):
    """Returns the PDF's text, and how many points each line is too wide."""
    (folder / "page.tex").write_text(source, "ascii")
    log = output_of("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page", cwd=folder)
    assert "Type 3" not in output_of("pdffonts", folder / "page.pdf")
    excess = re.findall(r"Overfull \\[hv]box \(([\d.]+)pt", log)
    return " ".join(output_of("pdftotext", folder / "page.pdf", "-").split()), [*map(float, excess)]


def inline_texts(markdown):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    inlines = [each.children for each in tokens if each.type == "inline"]
    assert {child.type for each in inlines for child in each} == {"text"}
    return tokens, ["".join(child.content for child in each) for each in inlines]


def test_latex_compiles_with_its_tables_and_figures(run, tmp_path):
    (folder := tmp_path / "my figures #1, 100% é").mkdir()
    (folder / "mine.pdf").write_text("mine")
    source = iorig("report", run, "--format", "latex", "--figures", folder).stdout
    text, excess = compiled(source, tmp_path)
    assert max(excess, default=0) < 3
    assert "Figure 2:" in text and "margin of ±5%" in text and "50." in text
    captions = re.findall(r"caption\[\]\{(.*)", source)
    assert len(captions) > 4
    assert all("PDI stand-in, container storage" in each for each in captions)
    assert (folder / "mine.pdf").read_text() == "mine"

    drawn = sorted(folder.glob("run-*.pdf"))
    assert len(drawn) == (run / "report.html").read_text().count("<svg")
    for file in drawn:
        size = re.search(r"Page size: +([\d.]+)", output_of("pdfinfo", file))
        assert float(size[1]) == pytest.approx(COLUMN_POINTS, abs=0.5)
        words = " ".join(ElementTree.parse(file.with_suffix(".svg")).getroot().itertext())
        assert "PDI stand-in, container storage" in words
        assert "POSIX" in words and ("MiB/s" in words or "95% interval" in words)

    ratios = [
        float(row["ratio"])
        for file in folder.glob("*.csv")
        for row in csv.DictReader(file.read_text().splitlines())
        if "ratio" in row
    ]
    verdicts = iorig_json("report", run)["verdicts"]
    assert sorted(ratios) == sorted(each["ratio"] for each in verdicts)


def test_the_method_says_what_the_run_recorded(run):
    _, texts = inline_texts(iorig("report", run, "--format", "markdown").stdout)
    method = texts[texts.index("Method") + 1]
    for fact in (
        "Open MPI 5.0.7 and a stand-in for PDI",
        "64 CPUs (EPYC 7742) with 64 GiB",
        "as containers",
        "file system was lustre",
        "PDI stand-in against the baseline POSIX at 2 points (transfer size 128 KiB and 256 MiB)",
        "Every launch had 1 node, 1 task and",
        "Each point had 10 rounds. A round",
        "95%",
        "writes were synced",
        "dropped from the nodes' page caches",
    ):
        assert fact in method
    assert "iorig run . --site nowhere" in (run / "report.html").read_text()


def test_the_method_says_that_rounds_stopped_when_decided(tmp_path):
    options = ["--metric", r"(\d+)", "--budget", "1h", "--out", tmp_path / "run"]
    method = iorig_json("versus", "echo 1", "echo 9", *options)["method"]
    assert "stopped once it was decided, or was unlikely to be within the 20 rounds" in method
    assert "budget of " in method and "MPI" not in method


def test_latex_compiles_whatever_the_text(tmp_path):
    rows = [[name, "-1.5", name] for name in AWKWARD] + [["row", str(n), ""] for n in range(300)]
    wide = [f"column{n}" for n in range(40)]
    page = page_of(
        *AWKWARD,
        "x" * 250_000,
        blocks.Table(headings=AWKWARD[:3], rows=rows, caption=AWKWARD[-2]),
        blocks.Table(headings=wide, rows=[wide, wide[::-1]]),
        blocks.Listing("\n".join(AWKWARD), AWKWARD[2]),
        title=" ".join(AWKWARD[:5]),
    )
    text, excess = compiled(Format.latex.render(Report(page, [], {})), tmp_path)
    assert max(excess, default=0) < 10
    assert "[U+6F22][U+5B57] [U+1F680]" in text and "root:" not in text
    assert all(each in text for each in ("[first] ---", "*star", "column39", "299"))


@given(
    st.text(string.printable + "é漢🚀", min_size=1).filter(str.split) | st.sampled_from(AWKWARD[:3])
)
def test_markdown_keeps_text_as_text(text):
    table = blocks.Table(headings=[text, "b"], rows=[[text, "d"]], caption=text)
    page = page_of(text, table, blocks.Listing(f"```\n{text}\n```", text), title=text)
    tokens, texts = inline_texts(Format.markdown.render(Report(page, [], {})))
    shown = " ".join(text.split())
    assert texts == [
        shown,
        shown,
        "Answer",
        " ".join(f"{text}.".split()),
        *[shown] * 4,
        "b",
        shown,
        "d",
        shown,
    ]
    assert [each.type for each in tokens].count("fence") == 1


def test_figures_keep_awkward_names_apart_and_as_text(tmp_path):
    names = [*AWKWARD, "_hidden"]
    series = [
        blocks.Series(name, [blocks.Sample(1, n), blocks.Sample(2, 3)])
        for n, name in enumerate(names)
    ]
    labels = {"title": AWKWARD[3], "caveats": [], "x_label": AWKWARD[-1]}
    rows = [blocks.RatioRow(name, Estimate(1.2, 1.1, 1.3), "slower") for name in names]
    figure = blocks.Figure(
        caption="",
        charts=[blocks.LineChart(**labels, y_label="$", x_ticks={}, series=series)],
        folded=[
            blocks.BarChart(**labels, y_label="files", series=series),
            blocks.RatioChart(**labels, margin_percent=5, rows=rows),
        ],
    )
    files = write_figures(page_of(figure, title="../.."), tmp_path, "")
    assert len(list(tmp_path.iterdir())) == 9
    for file in files:
        assert "Type 3" not in output_of("pdffonts", file.path("pdf"))
        words = output_of("pdftotext", file.path("pdf"), "-")
        assert "_hidden" in words and "[U+1F680]" in words
        drawing = ElementTree.parse(file.path("svg")).getroot()
        assert float(drawing.get("width").removesuffix("pt")) == pytest.approx(COLUMN_POINTS)
        with file.path("csv").open(newline="", encoding="utf-8") as data:
            assert {row[0] for row in csv.reader(data)} >= {f"'{names[4]}", names[5], names[6]}
    # In grey, only the shapes of the markers tell the series apart.
    shapes = set(re.findall(r'<path id="m\w+" d="([^"]+)"', files[0].path("svg").read_text()))
    assert len(shapes) >= len(names)


def test_compare_has_the_same_formats(run, tmp_path):
    page = tmp_path / "page.html"
    text, _ = compiled(
        iorig("compare", run, run, "--format", "LaTeX", "--out", page).stdout, tmp_path
    )
    assert "Both runs:" in text and "Every configuration" in text


def test_without_matplotlib_only_figures_are_missing(run, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['matplotlib'] = None")
    bare = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    for name in ("text", "json", "markdown", "latex"):
        done = iorig("report", run, "--format", name, **bare)
        assert "slower" in done.stdout and "Matplotlib" in done.stderr
    assert "comparison" in iorig("compare", run, run, **bare).stdout
    refusal = iorig("report", run, "--figures", tmp_path / "figures", status=2, **bare).stderr
    assert "pip install matplotlib" in refusal


def test_options_that_cannot_be_met_are_refused_before_any_work(run, tmp_path):
    assert "conflict" in iorig("report", run, "--json", "--format", "latex", status=2).stderr
    assert "is a file" in iorig("report", run, "--figures", run / "plan.json", status=2).stderr
    arguments = ["pdi-overhead", "--out", tmp_path / "run", "--detach", "--format", "latex"]
    assert "afterwards" in iorig("run", *arguments, status=2).stderr
    assert not (tmp_path / "run").exists()
