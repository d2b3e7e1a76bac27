"""Each study's answer, on made-up times in which the truth is known."""

import random
import re
from statistics import median

import pytest
from html_pages import ParsedPage
from msgspec.structs import replace
from simulated_runs import Arm, flagged, report_page, with_values
from studies.simulated_studies import SimulatedStudy, hints_study
from support import iorig, iorig_json

from iorig.analysis.cells import gather_cells
from iorig.analysis.changes import compare
from iorig.analysis.estimates import Estimate
from iorig.analysis.findings import analyse
from iorig.model.manifest import Site
from iorig.studies.scaling import leaders
from iorig.tools.runs import read_results


def test_libraries_are_compared_at_equal_calls_and_the_best_hints_become_a_file(tmp_path):
    # Only the largest task count may speak in the sentence.
    study = hints_study(slowdown=lambda each: 9 if (each.api, each.tasks) == ("NCMPI", 2) else 1)
    answer = iorig_json("report", study.run_into(tmp_path / "run").path)["answer"]

    ratios = {(each["api"], each["calls"]): each["ratio"]["value"] for each in answer["libraries"]}
    assert ratios == pytest.approx(
        {("HDF5", "independent"): 1.2, ("HDF5", "collective"): 2, ("NCMPI", "independent"): 1},
        rel=0.02,
    )
    assert re.match(r"With 16 tasks, against MPI-IO, HDF5 is [^,;]* slower", answer["sentence"])
    assert "PnetCDF is equivalent; it pays to set romio_ds_write=disable" in answer["sentence"]
    assert answer["best_hints"] == {"romio_ds_write": "disable", "romio_ds_read": "disable"}
    lines = (tmp_path / "run/romio-hints.txt").read_text().splitlines()
    assert dict(line.split() for line in lines if not line.startswith("#")) == {
        "romio_cb_write": "automatic",
        "romio_cb_read": "automatic",
        **answer["best_hints"],
    }
    page = ParsedPage(tmp_path / "run/report.html")
    assert "HDF5, romio_ds=disable" in page.text
    assert any("Write, calls=collective" in chart for chart in page.texts["svg"])


@pytest.mark.parametrize(
    ("study", "clause", "has_file"),
    [
        (hints_study(hinted=1.3), "no hint was shown to help", True),
        (hints_study(rounds=3), "too few rounds to judge the hints", False),
    ],
    ids=["harmful", "few rounds"],
)
def test_hints_are_not_advised_without_evidence(tmp_path, study, clause, has_file):
    answer = study.answer(tmp_path / "run")
    assert answer.sentence.endswith(clause)
    assert answer.data["best_hints"] == {}
    assert bool(answer.files) == has_file
    assert "disable" not in "".join(answer.files.values())


@pytest.mark.parametrize(
    ("where", "ending"),
    [
        ({}, "PnetCDF is equivalent; the hints cannot have had an effect"),
        (
            {"arm": "HDF5 collective ds=disable"},
            "no hint was shown to help; "
            "the hints of HDF5 collective ds=disable cannot have had an effect",
        ),
    ],
)
def test_a_hint_that_cannot_have_had_an_effect_is_named_and_not_advised(tmp_path, where, ending):
    results = read_results(hints_study().run_into(tmp_path / "run"))
    answer = report_page(analyse(flagged(results, "ineffective-hint", **where))).answer
    assert answer.sentence.endswith(ending)
    assert answer.data["best_hints"] == {}
    assert "romio_ds_write disable" not in "".join(answer.files.values())


def test_the_hints_file_says_what_was_not_judged(tmp_path):
    run = hints_study().run_into(tmp_path / "run")
    results = flagged(read_results(run), "data-errors", arm="HDF5 collective ds=disable")
    answer = report_page(analyse(results)).answer
    assert answer.data["best_hints"] == {}
    note = "# No verdict for HDF5 collective ds=disable (data-errors)."
    assert note in answer.files["romio-hints.txt"].splitlines()


def collective_study(arms, **more):
    """Arms by name, each with its slowdown and parameters. The baseline `MPIIO` is not run."""
    return SimulatedStudy(
        matrix={"taskspernode": ["2"]},
        arms={name: Arm("MPIIO", slowdown) for name, (slowdown, _) in arms.items()},
        arm_parameters={name: {"collective": "1"} | own for name, (_, own) in arms.items()},
        parameters={"answer": "hints"},
        baseline="MPIIO",
        noise=0,
        **more,
    )


def test_a_headline_that_compares_hints_does_not_deny_a_comparison(tmp_path):
    arms = {"collective": (1, {}), "collective cb": (0.5, {"romio_cb": "enable"})}
    assert collective_study(arms).answer(tmp_path / "run").sentence == (
        "It pays to set romio_cb_write=enable (2.0 times faster) "
        "and romio_cb_read=enable (2.0 times faster)"
    )


def test_without_its_baseline_the_plain_answer_gives_that_as_the_cause(tmp_path):
    study = SimulatedStudy(arms={"A": Arm(), "B": Arm()}, baseline="POSIX", rounds=1)
    sentence = study.answer(tmp_path / "run").sentence
    assert sentence.endswith("MiB/s. The baseline, POSIX, was not run, so no arm is judged")


def ompio_arms(**slowdowns):
    return {
        name: (slowdown, {"ioComponent": "ompio", "fcoll": name})
        for name, slowdown in ({"automatic": 1} | slowdowns).items()
    }


def test_a_setting_of_ompio_is_judged_like_a_hint_and_is_no_hint_for_romio(tmp_path):
    # Against this arm of the other library, every setting would be slower.
    arms = ompio_arms(vulcan=0.5, dynamic=0.8) | {"romio": (0.1, {"ioComponent": "romio"})}
    answer = collective_study(arms).answer(tmp_path / "run")
    assert answer.sentence == (
        "It pays to set OMPI_MCA_fcoll=vulcan "
        "(2.0 times faster for writing and 2.0 times faster for reading)"
    )
    assert (answer.data["best_hints"], answer.files) == ({"OMPI_MCA_fcoll": "vulcan"}, {})


@pytest.mark.parametrize(
    ("reading", "advised", "words"),
    [
        ({"vulcan": 3}, {}, "OMPI_MCA_fcoll=vulcan helps writing but slows reading"),
        (
            {"vulcan": 2, "dynamic": 0.8},
            {"OMPI_MCA_fcoll": "vulcan"},
            "It pays to set OMPI_MCA_fcoll=vulcan (2.0 times faster for writing)",
        ),
    ],
)
def test_one_setting_of_ompio_must_serve_both_accesses(tmp_path, reading, advised, words):
    study = collective_study(ompio_arms(vulcan=0.5, dynamic=1))
    results = read_results(study.run_into(tmp_path / "run"))
    rows = [
        with_values(
            row, total_s=row.values["total_s"] * factor, bw_mib_s=row.values["bw_mib_s"] / factor
        )
        for row in results.measurements
        for factor in [reading.get(row.arm, 1) if row.operation == "read" else 1]
    ]
    answer = report_page(analyse(replace(results, measurements=rows))).answer
    assert (answer.data["best_hints"], answer.sentence) == (advised, words)


def scaling_study(**more):
    slowdowns = {"POSIX shared": 1.5, "MPIIO shared": 1, "HDF5 shared": 1.01, "HDF5 master": 8}
    return SimulatedStudy(
        matrix={"nodes": ["1", "4", "16"], "taskspernode": ["16"]},
        arms={name: Arm(name.split()[0], slowdown) for name, slowdown in slowdowns.items()},
        arm_parameters={name: {"strategy": name.split()[1]} for name in slowdowns},
        parameters={"answer": "scaling"},
        slowdown=lambda each: 8 if each.nodes == 16 else 1,
        **more,
    )


def test_the_best_task_count_is_named_with_its_ties(tmp_path):
    answer = scaling_study().answer(tmp_path / "run")
    assert answer.sentence.startswith(
        "Writing is fastest for 64 tasks on a shared file through MPI-IO, "
        "but 1 other choice cannot be told apart from it; reading"
    )
    for access in ("write", "read"):
        tied = answer.data[access]["tied"]
        assert [(each["tasks"], each["api"], each["strategy"]) for each in tied] == [
            (64, "HDF5", "shared")
        ]
    figure, table = (section.blocks[0] for section in answer.sections)
    assert [chart.title for chart in figure.charts[::2]] == [
        "Write, strategy=master",
        "Write, strategy=shared",
    ]
    assert list(figure.charts[0].x_ticks) == [16, 64, 256]
    assert table.rows[2][1] == "64 tasks with one master through HDF5"


def test_few_rounds_tell_nothing_apart(tmp_path):
    answer = scaling_study(rounds=2).answer(tmp_path / "run")
    assert answer.sentence.startswith("So far, from too few rounds to tell")
    assert answer.sentence.count("too few rounds") == 1
    assert len(answer.data["write"]["tied"]) == 11


def test_no_winner_is_named_without_a_word_on_the_arm_that_gave_no_verdict(tmp_path):
    results = read_results(scaling_study().run_into(tmp_path / "run"))
    answer = report_page(analyse(flagged(results, "suspended", arm="MPIIO shared"))).answer
    assert answer.sentence.endswith(
        "through HDF5, ahead of every other choice that counts. "
        "No verdict for MPIIO shared (suspended)"
    )


@pytest.mark.parametrize("node_counts", [1, 4])
def test_the_true_best_of_forty_is_rarely_dropped(tmp_path, node_counts):
    cell = gather_cells(read_results(scaling_study(rounds=1).run_into(tmp_path / "run")))[0]
    chance = random.Random(1)

    def measured(index, speed):
        rates = [speed * chance.lognormvariate(0, 0.2) for _ in range(20)]
        sample = replace(cell.sample, nodes=1 + index % node_counts)
        return replace(
            cell, arm=str(index), measurements=[sample], cache={"bw_mib_s": dict(enumerate(rates))}
        )

    dropped = {"0": 0, "39": 0}
    for _ in range(200):
        cells = [measured(index, speed) for index, speed in enumerate([1.001, *[1] * 38, 0.5])]
        slower = {each.arm for each in leaders(cells, margin_percent=0).slower}
        dropped = {arm: times + (arm in slower) for arm, times in dropped.items()}
    assert dropped["0"] <= 10
    assert dropped["39"] >= 190


def efficiency_study(name, peak, per_node="16"):
    """A node of 16 tasks writes 10,240 MiB/s and reads twice that."""
    return SimulatedStudy(
        matrix={"nodes": ["1", "2"], "taskspernode": [per_node]},
        arms={"POSIX": Arm()},
        parameters={"answer": "efficiency", "coldRead": "evict"},
        site=Site(name=name, peak_mib_s=peak),
    )


def test_efficiency_is_the_share_of_the_stated_peak_at_full_load(tmp_path):
    answer = efficiency_study("alpha", 204800).answer(tmp_path / "run")
    write, read = answer.data["full_load"]
    assert (write.tasks, write.access, read.access) == (32, "write", "read")
    assert write.percent_of_peak.low < 10 < write.percent_of_peak.high
    assert read.percent_of_peak.value == pytest.approx(20, rel=0.02)
    assert "of its stated peak of 204,800 MiB/s" in answer.sentence
    assert answer.sections[0].blocks[0].charts[0].y_label == "% of the peak"


def test_more_than_the_peak_is_not_passed_off_as_efficiency(tmp_path):
    assert "that peak is too low" in efficiency_study("a", 6000).answer(tmp_path / "run").sentence


def test_a_share_over_the_peak_gets_the_remark_however_wide_its_interval(tmp_path):
    study = efficiency_study("a", 30000)
    study.noise = 0.5
    answer = study.answer(tmp_path / "run")
    share = answer.data["full_load"][1].percent_of_peak
    assert share.low < 100 < share.value
    assert answer.sentence.endswith("that peak is too low")


def test_a_share_over_the_peak_gets_the_remark_below_full_load_too(tmp_path):
    study = efficiency_study("a", 15170)
    study.noise, study.slowdown = 0, lambda each: each.nodes**3
    sentence = study.answer(tmp_path / "run").sentence
    assert "but it reads with 16 tasks at 135%, so either a cache" in sentence


def test_writes_and_reads_that_count_at_different_task_counts_say_so(tmp_path):
    results = read_results(efficiency_study("a", 204800).run_into(tmp_path / "run"))
    results = flagged(results, "data-errors", operation="read", nodes=2)
    sentence = report_page(analyse(results)).answer.sentence
    assert re.match(r"Site a writes with 32 tasks at \S+ and reads with 16 tasks at", sentence)
    assert sentence.endswith("No verdict for POSIX (data-errors, reading at 1 of 2 points)")


def test_one_measurement_has_one_value_wherever_it_is_shown(tmp_path):
    study = efficiency_study("a", 1e6)
    study.noise = 1
    results = read_results(study.run_into(tmp_path / "run"))
    rates = [
        row.values["bw_mib_s"]
        for row in results.measurements
        if (row.operation, row.nodes) == ("write", 2)
    ]
    page, expected = report_page(analyse(results)), median(rates)

    assert page.answer.data["full_load"][0].bw_mib_s == Estimate(expected, min(rates), max(rates))
    assert page.answer.key_figures[0].detail.startswith(f"{expected:,.0f} MiB/s")
    blocks = {section.title: section.blocks for section in page.sections}
    figure, table = blocks["Efficiency"]
    assert figure.charts[0].series[0].samples[-1].y == pytest.approx(expected / 1e4)
    for each in (table, *blocks["Every point"]):
        assert each.rows[2][each.headings.index("MiB/s")] == f"{expected:,.0f}"
    assert compare(results, results, 5).changes[2].bw_mib_s == (expected, expected)


@pytest.mark.parametrize("peak", [None, 0, -5])
def test_without_a_peak_it_asks_for_one(tmp_path, peak):
    answer = efficiency_study("alpha", peak).answer(tmp_path / "run")
    assert "--set peak_mib_s=" in answer.sentence
    assert "%" not in answer.sentence
    assert {each.percent_of_peak for each in answer.data["efficiencies"]} == {None}


def test_two_sites_with_no_point_in_common_stand_side_by_side(tmp_path):
    efficiency_study("alpha", 204800).run_into(tmp_path / "a")
    efficiency_study("beta", 51200, per_node="4").run_into(tmp_path / "b")
    sites = iorig_json("compare", tmp_path / "a", tmp_path / "b")["answer"]["sites"]

    writes = {each["site"]: each["full_load"][0]["percent_of_peak"]["value"] for each in sites}
    assert writes == pytest.approx({"alpha": 10, "beta": 20}, rel=0.02)
    page = ParsedPage(tmp_path / "b/comparison.html")
    assert "% of the peak" in page.texts["svg"][0]
    assert "Site alpha, with 32 tasks, writes at" in page.text
    # With nothing to judge, a check for a slowdown must not pass.
    refused = iorig("compare", tmp_path / "a", tmp_path / "b", "--fail-if-slower", 5, status=2)
    assert "no configuration in common" in refused.stderr


def test_a_site_without_a_peak_is_compared_by_bandwidth(tmp_path):
    efficiency_study("alpha", 204800).run_into(tmp_path / "a")
    efficiency_study("beta", None).run_into(tmp_path / "b")
    printed = iorig("compare", tmp_path / "a", tmp_path / "b").stdout
    assert "--set peak_mib_s=" in printed
    assert "4 comparisons" in printed
    assert "% of the peak" not in "".join(ParsedPage(tmp_path / "b/comparison.html").texts["svg"])
