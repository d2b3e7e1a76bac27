"""The break-even size of simulated runs, in which it is known."""

import math
import random

import pytest
from msgspec.structs import replace
from simulated_runs import BYTES_PER_TASK, Arm, Simulation, report_page, with_values
from support import iorig_json

from iorig.analysis.cells import Contrast
from iorig.analysis.findings import analyse
from iorig.studies._break_even import break_even
from iorig.system.units import KIB, MIB
from iorig.tools.runs import read_results

SIZES = ["16k", "128k", "1m", "16m"]


def simulated(folder, sizes=SIZES, tasks=("1",), rounds=10, noise=0.01, **pdi):
    return Simulation(
        matrix={"taskspernode": tasks, "transferSize": sizes},
        arms={"POSIX": Arm(), "PDI": Arm("PDI", **pdi)},
        parameters={"answer": "overhead"},
        rounds=rounds,
        repetitions=1,
        noise=noise,
    ).run_into(folder / "run")


def true_size(per_transfer_us, per_open_us=0, margin=0.05, seconds=0.1):
    """A simulated read takes 0.1 s and 110 µs more to open and close, at any size."""
    return BYTES_PER_TASK * per_transfer_us / (margin * (seconds * 1e6 + 110) - per_open_us)


def answer_of(run):
    answer = report_page(analyse(read_results(run))).answer
    (found,) = answer.data["break_even"]
    (figure,) = (each for each in answer.key_figures if each.label == "break-even size")
    return found.bytes, f"{figure.value} ({figure.detail})"


@pytest.mark.parametrize("margin", [5, 10])
def test_it_is_found_between_the_sizes_and_reaches_the_page_and_the_json(tmp_path, margin):
    run = simulated(tmp_path, per_transfer_us=20, per_open_us=400)
    (found,) = iorig_json("report", run.path, "--margin", margin)["answer"]["break_even"]
    size = found["bytes"]
    assert (found["arm"], found["margin_percent"], size["state"]) == ("PDI", margin, "found")
    assert size["low"] < true_size(20, 400, margin / 100) < size["high"] < 1.1 * size["low"]
    write, read = (each["bytes"]["value"] for each in found["series"])
    assert read == size["value"]
    assert write == pytest.approx(true_size(20, 400, margin / 100, seconds=0.2), rel=0.03)
    assert "Break-even size" in (run.path / "report.html").read_text()


def test_it_is_stated_with_its_interval(tmp_path):
    _, words = answer_of(simulated(tmp_path, per_transfer_us=20, per_open_us=400, noise=0.002))
    assert words == "2.2 MiB (larger transfers cost under 5%; 95% interval 2.2 MiB to 2.2 MiB)"


def test_a_size_beyond_those_measured_is_called_an_extrapolation(tmp_path):
    size, words = answer_of(simulated(tmp_path, ["16k", "128k"], per_transfer_us=20))
    assert (size.state, size.low, size.high) == ("above", 128 * KIB, None)
    assert size.value == pytest.approx(true_size(20), rel=0.05)
    assert words.startswith("over 128 KiB (the largest size measured, and about 2")
    assert "by extrapolation; 95% interval from 128 KiB, with no upper end" in words


def test_nothing_is_extrapolated_past_the_data_of_a_task(tmp_path):
    sizes = [str(BYTES_PER_TASK // 4), str(BYTES_PER_TASK)]
    size, words = answer_of(simulated(tmp_path, sizes, per_transfer_us=20_000, noise=0.002))
    assert (size.state, size.value, size.high) == ("above", None, None)
    assert "extrapolation" not in words


def test_a_size_below_those_measured_gets_no_figure(tmp_path):
    size, words = answer_of(simulated(tmp_path, ["16m", "256m"], per_transfer_us=20, noise=0.002))
    assert (size.state, size.value, size.low, size.high) == ("below", None, None, 16 * MIB)
    assert words.startswith("under 16 MiB (the smallest size measured")


def test_a_cost_that_is_lost_in_the_noise_gets_no_figure(tmp_path):
    size, words = answer_of(simulated(tmp_path, noise=0.15))
    assert (size.state, size.value, size.low) == ("unresolved", None, None)
    assert "the cost is not above the noise" in words


@pytest.mark.parametrize(
    "cost",
    [{"per_open_us": 20_000}, {"slowdown": 1.3}],
    ids=["for each open", "for each byte"],
)
def test_a_cost_that_larger_transfers_do_not_spread_never_breaks_even(tmp_path, cost):
    size, words = answer_of(simulated(tmp_path, per_transfer_us=2, **cost))
    assert (size.state, size.value, size.high) == ("never", None, None)
    assert words == "never reached (the cost does not fall to 5% as transfers grow)"


def test_too_few_rounds_give_no_figure(tmp_path):
    size, words = answer_of(simulated(tmp_path, rounds=2, per_transfer_us=20))
    assert (size.state, size.value, size.low, size.high) == ("too-few-rounds", None, None, None)
    assert words == "unknown (too few rounds for an interval)"


def noisy(contrast, rounds, luck):
    def again(cell):
        (exact,) = cell.launches[1]
        names = ("total_s", "xfer_s")
        factors = {number: luck(number) for number in range(1, rounds + 1)}
        launches = {
            number: [with_values(exact, **{name: exact.values[name] * factor for name in names})]
            for number, factor in factors.items()
        }
        return replace(cell, launches=launches, cache={})

    return Contrast(again(contrast.arm), again(contrast.baseline))


NOISES = {
    "normal": lambda chance, _: chance.lognormvariate(0, 0.05),
    "outliers": lambda chance, _: (
        chance.lognormvariate(0, 0.05) * (chance.uniform(1.3, 3) if chance.random() < 0.1 else 1)
    ),
    "drift": lambda chance, number: chance.lognormvariate(0.03 * number, 0.05),
}


@pytest.mark.parametrize(
    ("noise", "per_transfer_us"), [("normal", 0.5), ("normal", 20), ("outliers", 20), ("drift", 20)]
)
def test_the_interval_holds_the_true_size_in_95_runs_of_100(tmp_path, noise, per_transfer_us):
    run = simulated(tmp_path, rounds=1, noise=0, per_transfer_us=per_transfer_us)
    # Four series with one break-even are the worst case for the lower end of the largest.
    reads = [each for each in analyse(read_results(run)).contrasts if each.arm.access == "read"]
    exact = [
        Contrast(replace(each.arm, access=copy), each.baseline) for copy in "abcd" for each in reads
    ]
    chance, truth, trials = random.Random(7), true_size(per_transfer_us), 60

    def trial():
        contrasts = [noisy(each, 10, lambda n: NOISES[noise](chance, n)) for each in exact]
        return break_even(contrasts, 5).bytes

    found = [trial() for _ in range(trials)]
    held = [(each.low or 0) <= truth <= (each.high or math.inf) for each in found]
    assert sum(held) >= 0.95 * trials
    if noise != "outliers" and per_transfer_us == 20:
        narrow = [each.low and each.high and each.high < 3 * each.low for each in found]
        assert sum(map(bool, narrow)) >= 0.8 * trials
