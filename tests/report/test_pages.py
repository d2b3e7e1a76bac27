"""What a report says, for runs of many shapes."""

import filecmp

import pytest
from msgspec.structs import replace
from simulated_runs import FULL_MATRIX, Arm, Simulation, fail_launch, report_page, with_values
from support import CHECKOUT

from iorig.analysis.findings import analyse
from iorig.report.blocks import Figure, LineChart, Table
from iorig.report.formats.html import page_file
from iorig.tools.runs import read_results

OVERHEAD = {"answer": "overhead"}
DATA_ERRORS = "WARNING: incorrect data on read (5 errors found).\n"
PUBLISHED = {"published": "cresco-posix-vs-pdi.csv"}


def blocks(page, title, kind):
    (section,) = (section for section in page.sections if section.title == title)
    return [block for block in section.blocks if isinstance(block, kind)]


def test_too_few_rounds_give_no_interval_and_it_says_how_many_do(tmp_path, page_of):
    page = page_of(Simulation(rounds=3, parameters=OVERHEAD).run_into(tmp_path / "run"))
    assert page.answer.sentence.startswith("Too few rounds to tell")
    assert (page.tally.inconclusive, page.tally.by_chance) == (4, 0)
    assert page.remarks[-1] == "An interval among 4 comparisons takes up to 5 rounds."


def test_a_cost_lost_in_noise_is_given_as_a_bound(tmp_path, page_of):
    arms = {"POSIX": Arm(), "PDI": Arm("PDI", per_open_us=400)}
    run = Simulation(arms=arms, noise=0.1, parameters=OVERHEAD).run_into(tmp_path / "run")
    page = page_of(run)
    unresolved = "Against POSIX, PDI shows no overhead above the noise per transfer (at most "
    assert page.answer.sentence.startswith(unresolved)
    assert page.answer.sentence.endswith(" µs per open and close")
    assert page.remarks[-1] == "Where the verdict is inconclusive, PDI is within 35% of POSIX."


def test_a_very_noisy_run_says_what_is_known_and_advises_nothing(tmp_path, page_of):
    run = Simulation(arms={"A": Arm(), "B": Arm()}, noise=1).run_into(tmp_path / "run")
    assert page_of(run).remarks[-1].endswith("B is within a factor of 18 of A.")


def test_launches_that_did_the_wrong_work_are_announced_at_the_top(tmp_path, page_of):
    run = Simulation().run_into(tmp_path / "run")
    stdout = run.launch_folder(0, 1, 1, 1) / "stdout"
    stdout.write_text(stdout.read_text() + DATA_ERRORS)
    assert page_of(run).problems == [
        "Launches flagged data-errors are kept out of every figure and verdict."
    ]


def test_a_bandwidth_that_does_not_count_is_still_in_the_table(tmp_path, page_of):
    run = Simulation(arms={"A": Arm()}, rounds=1, noise=0).run_into(tmp_path / "run")
    stdout = run.launch_folder(0, 1, 1, 0) / "stdout"
    stdout.write_text(stdout.read_text() + DATA_ERRORS)
    (table,) = blocks(page_of(run), "Every point", Table)
    column = [row[table.headings.index("MiB/s")] for row in table.rows]
    assert column == ["2,559 (not counted)", "5,114 (not counted)", "2,559", "5,114"]


def test_a_partial_run_reports_what_it_has_and_what_is_missing(tmp_path, page_of):
    run = Simulation().run_into(tmp_path / "run", rounds_done=8)
    fail_launch(run, 0, 1, 1, "No space left on device")
    page = page_of(run)
    assert "1 of 40 launches failed. The first: No space left on device" in page.problems
    assert any(problem.startswith("8 of 40 launches have yet to run") for problem in page.problems)
    (table,) = blocks(page, "Every point", Table)
    assert [row[table.headings.index("Pairs")] for row in table.rows] == ["7", "7", "8", "8"]


@pytest.mark.parametrize(
    ("failing", "sentence"),
    [((0, 1), "No answer: every launch so far has failed"), ((1,), "No comparison")],
)
def test_arms_that_always_fail(tmp_path, page_of, failing, sentence):
    simulation = Simulation(matrix={"nodes": ["1"]}, rounds=2, parameters=OVERHEAD | PUBLISHED)
    run = simulation.run_into(tmp_path / "run")
    for number in (1, 2):
        for arm in failing:
            fail_launch(run, 0, number, arm, "cannot load libpdi")
    page = page_of(run)
    assert page.answer.sentence.startswith(sentence)
    assert page.sections[0].title == "What did not run"
    assert b"cannot load libpdi" in page_file(page)


def test_the_control_is_the_noise_floor_and_no_part_of_the_tally(tmp_path, page_of):
    arms = {"POSIX": Arm(), "PDI": Arm("PDI", per_transfer_us=20), "control": Arm()}
    page = page_of(Simulation(arms=arms, parameters=OVERHEAD).run_into(tmp_path / "run"))
    assert page.tally.total == 4
    assert "control" not in page.answer.sentence
    assert page.answer.key_figures[-1].label == "control, per transfer"
    assert page.remarks[1].startswith("Noise floor: the baseline differs from itself by 0.")
    (figure,) = blocks(page, "Against the baseline", Figure)
    controls = [row.control.value for chart in figure.charts for row in chart.rows]
    assert controls == pytest.approx([1] * 4, abs=0.02)


@pytest.mark.parametrize(
    ("slowdowns", "sentence"),
    [
        ([2], "B is slower than A in 4 of 4 comparisons"),
        ([0.5, 1], "B is faster than A in 4 of 4 comparisons; C is equivalent to A in 4 of 4"),
        (
            [1.5, 1, 0.5, 1.2],
            "Against A, 4 arms range from 2.0 times faster (D) to 50.0% slower (B)",
        ),
        ([], "The best write reached 2,559 MiB/s and the best read reached 5,114 MiB/s"),
    ],
)
def test_any_recipe_gets_a_plain_answer(tmp_path, page_of, slowdowns, sentence):
    arms = {name: Arm(slowdown=each) for name, each in zip("ABCDE", [1, *slowdowns], strict=False)}
    page = page_of(Simulation(arms=arms, noise=0).run_into(tmp_path / "run"))
    assert page.answer.sentence.startswith(sentence)


@pytest.mark.parametrize(
    ("rounds", "ending"), [(2, "(too few rounds for an interval)"), (12, "none is shown to differ")]
)
def test_many_arms_are_not_ranked_by_noise_without_a_word(tmp_path, page_of, rounds, ending):
    arms = {name: Arm() for name in "ABCDE"}
    run = Simulation(arms=arms, rounds=rounds, noise=0).run_into(tmp_path / "run")
    assert page_of(run).answer.sentence.endswith(ending)


def test_among_many_arms_a_gain_in_reading_does_not_hide_a_loss_in_writing(tmp_path):
    simulation = Simulation(arms={name: Arm() for name in "ABCDE"}, rounds=1, noise=0)
    results = read_results(simulation.run_into(tmp_path / "run"))
    factors = {("B", "write"): 2, ("B", "read"): 0.5}
    rows = [
        with_values(row, total_s=row.values["total_s"] * factors.get((row.arm, row.operation), 1))
        for row in results.measurements
    ]
    rows = [with_values(row, bw_mib_s=512 / row.values["total_s"]) for row in rows]
    sentence = report_page(analyse(replace(results, measurements=rows))).answer.sentence
    assert "to 2.0 times slower (B) for writing and from 2.0 times faster (B) to" in sentence


def test_the_control_is_not_named_as_the_best(tmp_path, page_of):
    arms = {"A": Arm(), "control": Arm(slowdown=0.9)}
    page = page_of(Simulation(arms=arms, rounds=1).run_into(tmp_path / "run"))
    assert [each.detail.split(",")[0] for each in page.answer.key_figures] == ["A", "A"]


def test_an_arm_keeps_its_own_spelling_at_the_start_of_a_sentence(tmp_path, page_of):
    run = Simulation(arms={"stock": Arm(), "ring": Arm(slowdown=2)}).run_into(tmp_path / "run")
    assert page_of(run).answer.sentence.startswith("ring is slower")


def test_misspelt_names_cost_only_their_own_part_of_the_report(tmp_path, page_of):
    parameters = {"answer": "overhed", "published": "../cresco-posix-vs-pdi.csv"}
    page = page_of(Simulation(parameters=parameters).run_into(tmp_path / "run"))
    assert page.answer.sentence.startswith("PDI is slower than POSIX in 2 of 4")
    assert "Did you mean 'overhead'?" in page.problems[0]
    assert "Did you mean 'cresco-posix-vs-pdi.csv'?" in page.problems[1]


@pytest.mark.parametrize(
    ("changes", "caveats"),
    [
        ({}, ()),
        ({"allocation": {"emulated": True, "shared_host": True}}, ("emulated storage",)),
        ({"pdi_runtime": "stand-in", "arms": {"A": Arm(), "B": Arm("MPIIO")}}, ()),
    ],
)
def test_only_the_caveats_that_apply_are_made(tmp_path, page_of, changes, caveats):
    assert page_of(Simulation(rounds=1, **changes).run_into(tmp_path / "run")).caveats == caveats


def test_the_full_matrix_stays_readable_beside_the_published_table(tmp_path, page_of):
    simulation = Simulation(matrix=FULL_MATRIX, rounds=2, repetitions=1, parameters=PUBLISHED)
    page = page_of(simulation.run_into(tmp_path / "run"))
    figures = [*blocks(page, "Bandwidth", Figure), *blocks(page, "Against the baseline", Figure)]
    assert [(len(f.charts), len(f.folded)) for f in figures] == [(8, 52), (8, 32), (4, 6)]
    for figure in figures:
        charts = [*figure.charts, *figure.folded]
        lines = [s.samples for c in charts if isinstance(c, LineChart) for s in c.series]
        drawn = sum(map(len, lines)) // 2 or sum(len(chart.rows) for chart in charts)
        assert drawn == 240

    (table,) = blocks(page, "Beside the published result", Table)
    assert len(table.rows) == 48
    assert table.rows[0][:5] == [
        "1 node, 1 task/node, 128 KiB",
        "write",
        "2,500",
        "1,665",
        "50.1% slower",
    ]
    (figure,) = blocks(page, "Beside the published result", Figure)
    assert [chart.title for chart in figure.charts] == [
        "Read, 1 node of 8 tasks: published",
        "Read, 1 node of 8 tasks: this run",
        "Write, 8 nodes of 2 tasks: this run",
    ]
    assert [each.y for each in figure.charts[0].series[0].samples] == [25223, 36998, 13988, 14497]


def test_the_shipped_table_is_the_published_one(corpus):
    name = "published/cresco-posix-vs-pdi.csv"
    assert filecmp.cmp(CHECKOUT / "recipes" / name, corpus / name, shallow=False)
