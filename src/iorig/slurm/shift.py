"""A worker's stay in one Slurm allocation, whether we submitted it or found ourselves in it."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from iorig.errors import InputError
from iorig.model.outcome import Outcome
from iorig.model.plan import Configuration
from iorig.model.rundir import Launch, Round, RunDirectory
from iorig.running.allocation import describe_this_machine
from iorig.running.environment import Environment, site_environment
from iorig.running.worker import OnLaunch, Worker
from iorig.slurm import commands
from iorig.slurm.commands import OUTAGE_LIMIT_S, SlurmError
from iorig.slurm.pacing import Pace
from iorig.slurm.preflight import Preflight

_CHECK_TIMEOUT_S = 300


class NodesLost(Exception):
    """The controller, or nodes that passed the check at first, no longer answer."""


class _GuardedRun(RunDirectory):
    """Keeps a launch that died with its job from being recorded as one that failed."""

    def __init__(self, path: Path, is_ending: Callable[[], bool]) -> None:
        super().__init__(path)
        self._is_ending = is_ending

    def save_outcome(self, folder: Path, outcome: Outcome) -> None:
        if outcome.state == "failed" and self._is_ending():
            raise KeyboardInterrupt
        super().save_outcome(folder, outcome)


@dataclass
class Shift:
    run: RunDirectory
    logs: Path
    job_id: str = field(default_factory=lambda: os.environ["SLURM_JOB_ID"])
    rounds_run: int = 0

    def work(self, rounds: list[Round], on_launch: OnLaunch) -> list[Round]:
        """Runs those of the rounds that there is time for, and returns the others."""
        manifest = self.run.manifest()
        assert manifest.stack is not None
        environment = _outside_any_step(site_environment(manifest.site))
        allocation = replace(
            describe_this_machine(manifest.stack, environment, keep=manifest.settings.keep),
            nodes=commands.host_names(environment["SLURM_JOB_NODELIST"]),
            job=self.job_id,
        )
        worker = Worker(
            _GuardedRun(self.run.path, self.is_ending), manifest, allocation, environment
        )
        preflight = Preflight(
            worker.environment_of,
            Path(allocation.data_root),
            self.logs / self.job_id,
            max(_CHECK_TIMEOUT_S, allocation.emulated * manifest.settings.timeout_s),
        )
        samples = _one_of_each_launcher(rounds)
        with worker.started():
            self.run.save_allocation(preflight.observe(samples, allocation))
            return self._run_rounds(
                worker, rounds, on_launch, lambda: samples and preflight.check_nodes(samples[0])
            )

    def is_ending(self) -> bool:
        job = self._job()
        return job is None or job.state != "RUNNING" or job.out_of_time

    def _job(self) -> commands.Job | None:
        """Waits out a restart of the controller, without which no launch could start."""
        deadline = time.monotonic() + OUTAGE_LIMIT_S
        while True:
            try:
                return commands.job(self.job_id)
            except SlurmError as error:
                if time.monotonic() > deadline:
                    raise NodesLost(str(error)) from error
                time.sleep(3)

    def _end_time(self) -> float:
        """Asked before each round, since a limit can be changed while the job runs."""
        job = self._job()
        return (job.end_time or math.inf) if job else 0

    def _run_rounds(
        self,
        worker: Worker,
        rounds: list[Round],
        on_launch: OnLaunch,
        recheck: Callable[[], object],
    ) -> list[Round]:
        pace, left_over = Pace(self.run.rounds()), []
        states: set[str] = set()

        def watch(round_: Round, launch: Launch) -> None:
            states.add(launch.outcome.state if launch.outcome else "")
            on_launch(round_, launch)

        end_time = self._end_time()
        for round_ in rounds:
            if not pace.fits(round_, end_time - time.time(), fresh_job=not self.rounds_run):
                left_over.append(round_)
                continue
            states.clear()
            started = time.monotonic()
            worker.run_round(round_, watch)
            pace.record(round_, time.monotonic() - started)
            self.rounds_run += 1
            # Slurm takes minutes to miss a node, in which every round would fail at once.
            if "failed" in states:
                try:
                    recheck()
                except InputError as error:
                    raise NodesLost(str(error)) from error
            end_time = self._end_time()
        return left_over


def _one_of_each_launcher(rounds: list[Round]) -> list[Configuration]:
    """The arms of the widest point, which may each start their ranks in a way of their own."""
    widest = max((each.point for each in rounds), key=lambda point: (point.nodes, point.tasks))
    return list({each.launcher: each for each in widest.configurations if each.launcher}.values())


def _outside_any_step(environment: Environment) -> Environment:
    """Under `srun --pty`, the shell's step holds the CPUs and passes on its own binding."""
    if "SLURM_STEP_ID" not in environment:
        return environment
    of_the_step = ("SLURM_CPU_BIND", "SLURM_STEP_", "PMI_", "PMIX_")
    kept = {name: value for name, value in environment.items() if not name.startswith(of_the_step)}
    return kept | {"SLURM_OVERLAP": "1"}
