"""Has a run's due rounds done: in the allocation that we are in, or by jobs."""

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.model.scheduler import CurrentJob
from iorig.running.context import Context, Outage
from iorig.running.host import Host
from iorig.running.journal import OnLaunch
from iorig.running.loop import NodesLost, RoundLoop
from iorig.running.rounds import Backlog
from iorig.running.submission import Submission
from iorig.running.watching import OnSubmit


def check_allocation(host: Host, site: Site, *, detach: bool) -> None:
    if not (job := host.allocation):
        return
    if job.status().ended_early:
        raise InputError(
            f"this shell belongs to job {job.id}, which is not running. Leave that allocation's "
            "shell."
        )
    if detach and job.id:
        raise InputError(
            f"inside an allocation (job {job.id}) iorig submits nothing, so there is nothing to "
            "--detach. Drop the option, or leave the allocation."
        )
    if detach:
        raise InputError(
            f"--detach leaves the work to batch jobs, and site {site.name} has no scheduler"
        )


def dispatch(
    host: Host, backlog: Backlog, on_launch: OnLaunch, on_submit: OnSubmit, *, detach: bool
) -> None:
    context, run = host.context, backlog.history.run
    if host.allocation:
        _work_in(host.allocation, context, backlog, on_launch)
        return
    submission = Submission.begin(context, backlog)
    try:
        if detach:
            host.submit(submission)
            return
        host.submit_and_wait(submission, on_launch, on_submit)
    except KeyboardInterrupt:
        context.tell("Cancelling the jobs. (To leave jobs running, start with --detach.)")
        host.cancel(run)
        host.clean_up(run)
        raise
    host.clean_up(run)
    for note in submission.notes():
        if note.kind == "refused":
            raise InputError(f"job {note.job} (logs in {submission.folder}): {note.message}")
    if submission.backlog().due():
        for line in submission.why_work_is_left():
            context.tell(line)


def _work_in(job: CurrentJob, context: Context, backlog: Backlog, on_launch: OnLaunch) -> None:
    loop = RoundLoop(context, backlog, job, on_launch)
    if not job.id:
        loop.work()
        return
    size = len(job.nodes())
    if too_wide := sum(each.point.nodes > size for each in backlog.due()):
        context.tell(
            f"{too_wide} round(s) need more than the {size} node(s) of job {job.id}, and stay "
            "pending."
        )
    logs = Submission.begin(context, backlog).folder
    try:
        if left_over := loop.work(lambda nodes: nodes <= size, logs):
            context.tell(f"Job {job.id} has no time left for {len(left_over)} round(s).")
    except (NodesLost, Outage) as error:
        context.tell(f"Stopped: {error}")
