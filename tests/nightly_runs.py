"""Nightly runs with made-up figures, in which the true course is known."""

import math
import random
from datetime import datetime, timedelta, timezone

from msgspec.structs import replace
from simulated_runs import Arm, Simulation

FIRST_NIGHT = datetime(2025, 1, 1, 2, tzinfo=timezone.utc)


def nightly_costs(chance: random.Random, nights: int) -> list[float]:
    """Logarithms: 8% noise, a correlation of 0.5 between nights, and one night in 20 contended."""
    costs, noise = [], chance.gauss(0, 0.08)
    for _ in range(nights):
        noise = 0.5 * noise + chance.gauss(0, 0.08 * math.sqrt(0.75))
        costs.append(noise + math.log(chance.uniform(1.3, 3)) * (chance.random() < 0.05))
    return costs


def night(folder, number, slowdown=1.0, *, recipe="probe", rounds_done=None, **settings):
    """The folders' names are not in the order of time."""
    settings = {"matrix": {"nodes": ["1"]}, "rounds": 2, "repetitions": 1} | settings
    simulation = Simulation(arms={"POSIX": Arm(slowdown=slowdown)}, seed=number, **settings)
    run = simulation.run_into(folder / f"night-{number}", rounds_done=rounds_done)
    created = (FIRST_NIGHT + timedelta(days=number)).isoformat()
    run.save(replace(run.manifest(), created=created, recipe=recipe))
    return run
