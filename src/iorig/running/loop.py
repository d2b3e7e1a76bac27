"""The round loop: on this machine, in a job of ours, or in the user's own allocation."""

import dataclasses
import random
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.launch import Launch
from iorig.model.outcome import Allocation, Outcome
from iorig.model.rundir import Attempt, Round
from iorig.model.scheduler import CurrentJob
from iorig.running.allocation import describe_this_machine
from iorig.running.context import Context
from iorig.running.journal import Launched, OnLaunch
from iorig.running.nodecheck import NodeCheck, one_of_each_launcher
from iorig.running.pacing import Pace
from iorig.running.pilot import PILOTS_FOLDER, Pilots
from iorig.running.rounds import Backlog, launches_in
from iorig.running.worker import StopRun, Worker
from iorig.system.environment import site_environment

_CHECK_TIMEOUT_S = 300


class NodesLost(Exception):
    """Nodes that passed the check at first no longer do."""


def arm_order(seed: int, round_: Round) -> list[int]:
    arms = list(round_.arms or range(len(round_.point.configurations)))
    random.Random(f"{seed}/{round_.point_index}/{round_.number}").shuffle(arms)
    return arms


class RoundLoop:
    def __init__(
        self, context: Context, backlog: Backlog, job: CurrentJob, on_launch: OnLaunch
    ) -> None:
        self.rounds_run = 0
        self._context = context
        self._backlog = backlog
        self._job = job
        self._on_launch = on_launch
        self._run = backlog.history.run
        self._manifest = self._run.manifest()
        self._last_suspension = ""
        self._counted_until = context.now()

    def work(
        self, takes: Callable[[int], bool] = lambda _: True, logs: Path | None = None
    ) -> list[Round]:
        """Runs the rounds whose node count it `takes`, and returns those that it had no time for.

        Given a folder for the `logs`, it checks the nodes first, and again after a failure.
        """
        rounds = [each for each in self._backlog.due() if takes(each.point.nodes)]
        if not rounds:
            return []
        worker, allocation = self._worker()
        with worker.started():
            check = self._checked_nodes(worker, allocation, rounds, logs) if logs else None
            if any(each.stonewall for round_ in rounds for each in round_.point.configurations):
                self._run_pilots(worker, rounds)
            return self._run_rounds(worker, takes, check)

    def job_is_ending(self) -> bool:
        status = self._context.patiently(self._job.status)
        return status.ended_early or status.out_of_time

    def _worker(self) -> tuple[Worker, Allocation]:
        manifest, job = self._manifest, self._job
        assert manifest.stack is not None
        # The hints that the manifest records must hold in a job that inherits nothing, too.
        recorded = manifest.stack.environment if job.id else {}
        environment = job.environment(recorded | site_environment(manifest.site))
        here = describe_this_machine(manifest.stack, environment, keep=manifest.settings.keep)
        allocation = replace(here, nodes=job.nodes(), job=job.id)
        programs = self._context.programs
        worker = self._context.worker(self._run, manifest, allocation, environment, programs)
        return worker, allocation

    def _checked_nodes(
        self, worker: Worker, allocation: Allocation, rounds: list[Round], logs: Path
    ) -> NodeCheck:
        check = NodeCheck(
            samples=one_of_each_launcher(rounds),
            job=self._job,
            programs=self._context.programs,
            environment_of=worker.environment_of,
            data_root=Path(allocation.data_root),
            log=logs / f"{self._job.id}.check.log",
            timeout_s=max(
                _CHECK_TIMEOUT_S, allocation.emulated * self._manifest.settings.timeout_s
            ),
        )
        try:
            observed = check.observe(allocation)
        except InputError:
            # A refusal ends the whole run, and Open MPI 5 now and then crashes as it starts.
            if self.job_is_ending():
                raise
            observed = check.observe(allocation)
        self._run.save_allocation(observed)
        return check

    def _run_pilots(self, worker: Worker, rounds: list[Round]) -> None:
        assert self._manifest.stack is not None
        pilots = Pilots(
            worker=worker,
            programs=self._context.programs,
            settings=self._manifest.settings,
            scratch=Path(self._manifest.stack.scratch),
            folder=self._run.path / PILOTS_FOLDER,
        )
        pilots.check(rounds, self._context.patiently(self._job.status).seconds_left)

    def _run_rounds(
        self, worker: Worker, takes: Callable[[int], bool], check: NodeCheck | None
    ) -> list[Round]:
        context, history = self._context, self._backlog.history
        pace = Pace(history.rounds())
        self._was_suspended()
        while True:
            due = self._backlog.due()
            ours = [each for each in due if takes(each.point.nodes)]
            # The limit can be changed while the job runs.
            left_s = context.patiently(self._job.status).seconds_left if ours else 0
            fitting = (r for r in ours if pace.fits(r, left_s, fresh_job=not self.rounds_run))
            if not (round_ := next(fitting, None)):
                return ours
            started, suspension = context.now(), self._last_suspension
            round_ = self._run_round(worker, round_, launches_in(due))
            history.record(round_)
            self.rounds_run += 1
            if self._last_suspension == suspension:
                pace.record(round_, context.now() - started)
            # A scheduler takes minutes to miss a node, in which every round would fail at once.
            if check and not round_.finished:
                try:
                    check.again()
                except InputError as error:
                    raise NodesLost(str(error)) from error

    def _run_round(self, worker: Worker, round_: Round, launches_left: int) -> Round:
        attempt = max((each.number for each in round_.attempts), default=0) + 1
        launches: dict[int, Launch] = {}
        for arm in arm_order(self._manifest.settings.seed, round_):
            folder = self._run.launch_folder(round_.point_index, round_.number, attempt, arm)
            configuration, stop = round_.point.configurations[arm], None
            is_baseline = configuration.arm == round_.point.baseline
            try:
                outcome = worker.launch(
                    configuration, folder, None if is_baseline else round_.limit_s
                )
            except StopRun as error:
                outcome, stop = error.outcome, error
            # A launch that died with its job is not one that failed.
            if outcome.state == "failed" and self.job_is_ending():
                raise KeyboardInterrupt
            outcome = replace(outcome, arms=sorted(round_.arms), stage=round_.stage)
            outcome = replace(outcome, suspended=self._was_suspended(), elapsed_s=self._elapsed_s())
            self._run.save_outcome(folder, outcome)
            launches[arm] = Launch(configuration, folder, outcome)
            place = str(folder.relative_to(self._run.path))
            brief = Outcome(state=outcome.state, reason=outcome.reason, stage=outcome.stage)
            left = launches_left - len(launches)
            self._on_launch(Launched(round_.point_index, round_.number, arm, place, brief, left))
            if stop:
                raise stop
        latest = Attempt(attempt, [launches[arm] for arm in sorted(launches)])
        return dataclasses.replace(round_, attempts=[*round_.attempts, latest])

    def _elapsed_s(self) -> float:
        """Since the last call."""
        before, self._counted_until = self._counted_until, self._context.now()
        return round(self._counted_until - before, 4)

    def _was_suspended(self) -> bool:
        """Since the last call. The scheduler is asked, as it may stop the ranks and not us."""
        before = self._last_suspension
        self._last_suspension = self._context.patiently(self._job.last_suspension)
        return self._last_suspension != before
