"""What a run asks of whatever gives it nodes. Each module of `iorig.schedulers` is one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from iorig.model.errors import InputError
from iorig.model.manifest import Site


class SchedulerError(InputError):
    """The scheduler refused or did not answer, be it for a moment or for good."""


class QueueFull(SchedulerError):
    """The user has as many jobs in the queue as the site allows."""


class NotInstalled(InputError):
    """This machine does not have the scheduler's commands."""


class JobSize(Struct, frozen=True):
    nodes: int
    tasks_per_node: int


class Checked(Struct, frozen=True):
    versions: dict[str, str] = {}
    """For the run's record."""
    queue_is_full: bool = False


class Job(Struct, frozen=True, kw_only=True):
    id: str
    nodes: int
    folder: str
    """The one that it was submitted with."""
    state: Literal["pending", "running", "cancelled", "ended"]
    condition: str
    """The state in the scheduler's own words, for the user."""
    cannot_start: str = ""
    """Why a pending job would wait for ever, if it would."""

    @property
    def live(self) -> bool:
        return self.state in ("pending", "running")

    def __str__(self) -> str:
        return f"job {self.id} on {self.nodes} node(s): {self.condition}"


class JobStatus(NamedTuple):
    seconds_left: float
    out_of_time: bool = False
    ended_early: bool = False
    """It was cancelled, preempted or requeued."""


class CurrentJob(Protocol):
    """The allocation that this process is in."""

    @property
    def id(self) -> str:
        """Empty without a queue. Then there is no node check, and any node count is tried."""

    @property
    def node_name_variable(self) -> str:
        """Tells a task the scheduler's name for its node. Empty if that is the host name."""

    def nodes(self) -> list[str]: ...

    def environment(self, inherited: dict[str, str]) -> dict[str, str]:
        """The one in which the site's launcher can start ranks here."""

    def status(self) -> JobStatus: ...

    def last_suspension(self) -> str:
        """A text that changes whenever the job is suspended or resumed."""

    def advice_on_mpi(self, launcher: str) -> str:
        """For tasks that did not form one MPI world. Empty if the launcher is not its own."""


class Scheduler(Protocol):
    @property
    def has_queue(self) -> bool:
        """Without one, `allocation` always gives this machine, and nothing else is called."""

    def check(self, site: Site, sizes: Sequence[JobSize], run: Path) -> Checked:
        """Refuses jobs that could never start, and queues nothing."""

    def submit(self, site: Site, size: JobSize, command: Sequence[str], folder: Path) -> str:
        """Queues an exclusive job that runs the command once, and returns its id.

        Its log is `folder/ID.log`. No two of a user's jobs may run at the same time.
        """

    def jobs(self, logs: Sequence[Path] = ()) -> list[Job]:
        """This user's jobs that iorig submitted, oldest first, ended ones included.

        A job that has been forgotten may be described from its log, if that is among `logs`.
        """

    def cancel(self, job_ids: Sequence[str]) -> None: ...

    def allocation(self) -> CurrentJob | None:
        """None on a login node. It asks the scheduler nothing yet."""
