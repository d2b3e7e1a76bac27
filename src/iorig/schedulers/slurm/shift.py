"""A worker's stay in one Slurm allocation, whether we submitted it or found ourselves in it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.launch import Launch
from iorig.model.outcome import Outcome
from iorig.model.plan import Configuration
from iorig.model.rundir import Round, RunDirectory
from iorig.running.allocation import describe_this_machine
from iorig.running.rounds import OnLaunch, run_round
from iorig.running.worker import Worker
from iorig.schedulers.slurm import commands
from iorig.schedulers.slurm.commands import SlurmError
from iorig.schedulers.slurm.pacing import Pace
from iorig.schedulers.slurm.preflight import Preflight
from iorig.schedulers.slurm.script import for_steps
from iorig.system.environment import site_environment

_CHECK_TIMEOUT_S = 300


class NodesLost(Exception):
    """The controller, or nodes that passed the check at first, no longer answer."""


class _GuardedRun(RunDirectory):
    """Has the shift see each outcome before it is recorded."""

    def __init__(self, path: Path, amend: Callable[[Outcome], Outcome]) -> None:
        super().__init__(path)
        self._amend = amend

    def save_outcome(self, folder: Path, outcome: Outcome) -> None:
        super().save_outcome(folder, self._amend(outcome))


@dataclass
class Shift:
    run: RunDirectory
    logs: Path
    job_id: str
    rounds_run: int = 0
    _last_suspension: str = ""

    def work(self, rounds: list[Round], on_launch: OnLaunch) -> list[Round]:
        """Runs those of the rounds that there is time for, and returns the others."""
        manifest = self.run.manifest()
        assert manifest.stack is not None
        # The hints that the manifest records must hold in a job that inherits nothing, too.
        environment = for_steps(manifest.stack.environment | site_environment(manifest.site))
        allocation = replace(
            describe_this_machine(manifest.stack, environment, keep=manifest.settings.keep),
            nodes=commands.host_names(environment["SLURM_JOB_NODELIST"]),
            job=self.job_id,
        )
        worker = Worker(self.run, manifest, allocation, environment, registry.programs())
        preflight = Preflight(
            worker.environment_of,
            Path(allocation.data_root),
            self.logs / self.job_id,
            max(_CHECK_TIMEOUT_S, allocation.emulated * manifest.settings.timeout_s),
        )
        samples = _one_of_each_launcher(rounds)
        with worker.started():
            try:
                observed = preflight.observe(samples, allocation)
            except InputError:
                # A refusal ends the whole run, and Open MPI 5 now and then crashes as it starts.
                if self.is_ending():
                    raise
                observed = preflight.observe(samples, allocation)
            self.run.save_allocation(observed)
            return self._run_rounds(
                worker, rounds, on_launch, lambda: samples and preflight.check_nodes(samples[0])
            )

    def is_ending(self) -> bool:
        job = self._job()
        return job is None or job.ended_early or job.out_of_time

    def _amend(self, outcome: Outcome) -> Outcome:
        # A launch that died with its job is not one that failed.
        if outcome.state == "failed" and self.is_ending():
            raise KeyboardInterrupt
        return replace(outcome, suspended=self._was_suspended())

    def _was_suspended(self) -> bool:
        """Since the last call. Slurm is asked, as under salloc it stops the ranks and not us."""
        before = self._last_suspension
        self._last_suspension = _ask(lambda: commands.last_suspension(self.job_id))
        return self._last_suspension != before

    def _job(self) -> commands.Job | None:
        return _ask(lambda: commands.job(self.job_id))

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
        self._was_suspended()
        for round_ in rounds:
            if not pace.fits(round_, end_time - time.time(), fresh_job=not self.rounds_run):
                left_over.append(round_)
                continue
            states.clear()
            started, suspension = time.monotonic(), self._last_suspension
            run_round(_GuardedRun(self.run.path, self._amend), worker, round_, watch)
            if self._last_suspension == suspension:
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


def _ask(question: Callable[[], commands.Result]) -> commands.Result:
    """Without the controller, no launch could start."""
    try:
        return commands.despite_outage(question)
    except SlurmError as error:
        raise NodesLost(str(error)) from error
