"""A scheduler in memory, with a clock that only sleeping and launching advance.

Its jobs run the real round loop in this process, one at a time, while the caller sleeps. Only the
launches are simulated.
"""

import math
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from iorig.model.manifest import Manifest, Settings, Site, Stack
from iorig.model.outcome import Outcome
from iorig.model.plan import Configuration, Plan, Point
from iorig.model.program import Program
from iorig.model.rundir import RunDirectory
from iorig.model.scheduler import Checked, Job, JobStatus, QueueFull, SchedulerError
from iorig.running.context import Context
from iorig.running.dispatch import dispatch
from iorig.running.host import ThisHost
from iorig.running.job import BatchJob
from iorig.running.rounds import Backlog, FixedCount
from iorig.running.submission import Submission
from iorig.running.worker import Worker

LAUNCH_S = 10


@dataclass
class SimulatedJob:
    cluster: "SimulatedCluster"
    id: str
    size: int
    folder: Path
    state: str = "pending"
    ends_at: float = math.inf
    suspensions: int = 0
    node_name_variable = ""

    def nodes(self):
        return [f"node{number}" for number in range(self.size)]

    def environment(self, inherited):
        return inherited

    def status(self):
        self.cluster.answer()
        left = self.ends_at - self.cluster.now
        return JobStatus(left, out_of_time=left <= 0, ended_early=self.state != "running")

    def last_suspension(self):
        return str(self.suspensions)

    def advice_on_mpi(self, launcher):
        return ""


@dataclass
class SimulatedCluster:
    run: RunDirectory
    time_limit_s: float = math.inf
    most_jobs: float = math.inf
    jobs_may_submit: bool = True
    refused_sizes: tuple = ()
    nodes_in_service: float = math.inf
    silent_until: float = 0
    source_for: object = FixedCount
    during: dict = field(default_factory=dict)
    """What happens in a launch, by its folder's name. It may return the reason of a failure."""

    has_queue = True

    def __post_init__(self):
        self.now = 0.0
        self.queue, self.current = [], None
        self.launches, self.reported, self.said, self.queries = [], [], [], []

    def plan(self, *, rounds, nodes=(1,), arms="ab", launcher=""):
        same = {"command": "", "program": "simulated", "launcher": launcher}
        points = [
            Point(
                values={"point": str(index)},
                baseline=arms[0],
                configurations=[
                    Configuration(arm=arm, nodes=size, tasks=size, **same) for arm in arms
                ],
            )
            for index, size in enumerate(nodes)
        ]
        scratch = str(self.run.path.parent)
        manifest = Manifest(
            iorig_version="0",
            created="now",
            recipe="simulated",
            site=Site(name="simulated", scheduler="simulated"),
            settings=Settings(rounds=rounds),
            stack=Stack(scratch=scratch, filesystem="tmpfs", mount_point=scratch),
        )
        self.run.path.mkdir(exist_ok=True)
        self.run.save(manifest, Plan(points=points))

    def start(self, *, detach=False, inside=None):
        """Does what `iorig run` does once the plan is stored."""
        backlog = Backlog(self.run, self.source_for(self.run))
        host = ThisHost(self.context, inside)
        dispatch(host, backlog, self.reported.append, lambda _: None, detach=detach)

    def drain(self):
        while self._start_next():
            pass

    @contextmanager
    def users_job(self, size):
        self.current = SimulatedJob(self, "99", size, Path(), "running")
        self.current.ends_at = self.now + self.time_limit_s
        yield self.current
        self.current = None

    @property
    def context(self):
        return Context(
            scheduler=self,
            programs={"simulated": type("SimulatedProgram", (Program,), {})()},
            source_for=self.source_for,
            job_command=[],
            worker=type("SimulatedWorker", (Worker,), self._worker_methods()),
            tell=self.said.append,
            now=lambda: self.now,
            sleep=self._sleep,
        )

    def launches_by_job(self):
        return [sum(job == each.id for job, _ in self.launches) for each in self.queue]

    def answer(self):
        if self.now < self.silent_until:
            raise SchedulerError("the scheduler is restarting")

    def check(self, site, sizes, run):
        return Checked(queue_is_full=self._is_full())

    def submit(self, site, size, command, folder):
        self.answer()
        if (self.current and not self.jobs_may_submit) or size.nodes in self.refused_sizes:
            raise SchedulerError("not allowed")
        if self._is_full():
            raise QueueFull("too many jobs")
        self.queue.append(SimulatedJob(self, str(len(self.queue) + 1), size.nodes, folder))
        return self.queue[-1].id

    def jobs(self, logs=()):
        self.queries.append(self.now)
        self.answer()
        return [
            Job(
                id=each.id,
                nodes=each.size,
                folder=str(each.folder),
                state=each.state,
                condition=each.state,
                cannot_start="too few nodes are up" * (each.size > self.nodes_in_service),
            )
            for each in self.queue
        ]

    def cancel(self, job_ids):
        for job in self.queue:
            if job.id in job_ids:
                job.state = "cancelled"

    def allocation(self):
        return self.current

    def _is_full(self):
        return sum(job.state in ("pending", "running") for job in self.queue) >= self.most_jobs

    def _sleep(self, seconds):
        self.now += seconds
        assert self.now < 1e6, "it waits for ever"
        if not self.current:
            self._start_next()

    def _start_next(self):
        job = next((each for each in self.queue if each.state == "pending"), None)
        if not job or job.size > self.nodes_in_service:
            return False
        self.current, job.state, job.ends_at = job, "running", self.now + self.time_limit_s
        (job.folder / f"{job.id}.log").touch()
        batch = BatchJob(Submission(self.context, job.folder), job.size, job)
        try:
            batch.work()
            batch.finish()
        except Killed:
            pass
        self.current = None
        if job.state == "running":
            job.state = "ended"
        return True

    def _worker_methods(self):
        def started(worker):
            Path(worker._allocation.data_root).mkdir()
            return nullcontext()

        return {"started": started, "launch": lambda _, *arguments: self._launch(*arguments)}

    def _launch(self, _configuration, folder, _limit_s):
        folder.mkdir(parents=True)
        self.launches.append((self.current.id, f"{folder.parent.name}/{folder.name}"))
        self.now += LAUNCH_S
        reason = self.during.pop(folder.name, lambda: "")()
        if self.now >= self.current.ends_at or self.current.state != "running":
            raise KeyboardInterrupt
        return Outcome(state="failed" if reason else "done", reason=reason or "", seconds=LAUNCH_S)


class Killed(BaseException):
    """The job dies with no chance to leave a note."""
