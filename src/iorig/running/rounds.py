"""The rounds of a run, and the order of their arms."""

import random
from collections.abc import Callable

from iorig.model.launch import Launch
from iorig.model.rundir import Round, RunDirectory
from iorig.running.worker import Worker

OnLaunch = Callable[[Round, Launch], None]
"""Told of each launch once it has an outcome."""


def rounds_to_run(run: RunDirectory) -> list[Round]:
    """Unfinished rounds, failed ones too. Points take turns, so drift falls on all alike."""
    waiting = (each for each in run.rounds() if not each.finished and not each.point.skipped)
    return sorted(waiting, key=lambda each: (each.point.nodes, each.number, each.point_index))


def arm_order(seed: int, round_: Round) -> list[int]:
    arms = list(range(len(round_.point.configurations)))
    random.Random(f"{seed}/{round_.point_index}/{round_.number}").shuffle(arms)
    return arms


def run_round(run: RunDirectory, worker: Worker, round_: Round, on_launch: OnLaunch) -> None:
    attempt = max((each.number for each in round_.attempts), default=0) + 1
    for arm in arm_order(run.manifest().settings.seed, round_):
        folder = run.launch_folder(round_.point_index, round_.number, attempt, arm)
        configuration = round_.point.configurations[arm]
        outcome = worker.launch(configuration, folder)
        run.save_outcome(folder, outcome)
        on_launch(round_, Launch(configuration, folder, outcome))
