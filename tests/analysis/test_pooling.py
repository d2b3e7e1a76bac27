"""Pooled figures, and their coverage in runs whose points stop by themselves."""

import math

import pytest
from msgspec.structs import replace
from simulated_looks import MARGIN_PERCENT, MOST_ROUNDS, NOISES, Machine
from simulated_runs import Simulation, with_values

from iorig.analysis.cells import contrasts, gather_cells
from iorig.analysis.pooling import Part, main_parts, pooled
from iorig.analysis.stopping import Look, Rounds
from iorig.studies.overhead import overheads
from iorig.tools.rounds import still_needed
from iorig.tools.runs import read_results

ADDED_US, RUNS = 20, 40


def part(value, rounds, weight=1):
    return Part(None, dict.fromkeys(range(rounds), value), weight)


def test_points_that_go_on_do_not_speak_for_those_that_stopped():
    assert pooled([part(1, 5), part(0, 20)]).ordered == [0.5] * 5


def test_neither_a_slight_point_nor_one_that_failed_at_once_cuts_the_others_short():
    parts = [part(1, 12), part(1, 5, weight=0.01), part(9, 1)]
    assert pooled(parts).ordered == [1] * 12
    assert main_parts(parts) == [parts[0], parts[2]]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    matrix = {"taskspernode": ["1", "2"], "transferSize": ["128k", "1m"]}
    simulation = Simulation(matrix, parameters={"answer": "overhead"}, rounds=1, repetitions=1)
    return read_results(simulation.run_into(tmp_path_factory.mktemp("pooling") / "run"))


def cells_once_stopped(results, machine):
    cells = [replace(each, launches={}) for each in gather_cells(results)]
    running = tried = dict.fromkeys((cell.key[0] for cell in cells), 0)
    while running:
        for each in contrasts(cells):
            if (label := each.arm.key[0]) in running:
                sides = zip((each.arm, each.baseline), (ADDED_US, 0), machine.round(), strict=True)
                for cell, added, luck in sides:
                    seconds = (0.2 + cell.sample.segments * added / 1e6) * math.exp(luck)
                    row = with_values(cell.sample, xfer_s=seconds, total_s=seconds)
                    cell.launches[tried[label]] = [row]
                    cell.cache.clear()
        # A lasting change in speed would change the true cost too, so this load passes.
        machine.load = 0
        tried = {label: n + (label in running) for label, n in tried.items()}
        rounds = {label: Rounds(n, MOST_ROUNDS) for label, n in tried.items()}
        look = Look(plan=results.plan, cells=cells, margin_percent=MARGIN_PERCENT, rounds=rounds)
        running = {cell.key[0] for cell in still_needed(look) if look.rounds_of(cell).left}
    return cells


@pytest.mark.parametrize("kind", NOISES)
def test_microseconds_per_transfer_keep_their_coverage_when_points_stop(results, kind):
    runs = [cells_once_stopped(results, Machine(kind, seed)) for seed in range(RUNS)]
    assert len({len(cell.launches) for cells in runs for cell in cells}) > 5
    costs = [overheads(contrasts(cells))[0].per_transfer_us.overall for cells in runs]
    assert sum(each.low <= ADDED_US <= each.high for each in costs) >= 0.95 * RUNS
    assert sorted(each.high - each.low for each in costs)[RUNS // 2] < ADDED_US / 3
