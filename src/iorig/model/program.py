"""What iorig needs to know of a benchmark program."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol
from xml.etree.ElementTree import Element

from msgspec import Struct

from iorig.model.doubts import Caveat, Flag
from iorig.model.errors import unknown_name
from iorig.model.machine import Machine
from iorig.model.manifest import Settings, Stack
from iorig.model.metric import Metric
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import Configuration, Pattern
from iorig.model.stonewall import Progress

WHOLE_RUN = "run"
"""The operation of a program that tells none apart. Sentences leave it out."""


class LaunchOutput(Struct, frozen=True, kw_only=True):
    """What a launch printed, and what is known of its circumstances."""

    configuration: Configuration
    stdout: str = ""
    stderr: str = ""
    outcome: Outcome | None = None
    """None for imported output, as are the allocation and the stack."""
    allocation: Allocation | None = None
    stack: Stack | None = None
    filesystem: str = ""
    commands: frozenset[str] = frozenset()
    """Those of the whole plan, which show what sets this configuration apart."""
    summaries: bool = False
    """A mean is wanted where the program printed no single repetitions."""


class Reading(Struct, frozen=True, kw_only=True, gc=False):
    """One repetition of one operation, as the program told it. What it did not tell is None."""

    operation: str
    values: dict[str, float]
    """By the name of the metric. One that is unknown is left out."""
    seconds: float | None = None
    """How long the timed phase took, from which the flag `short` is judged."""
    time_limited: bool = False
    """A clock decided how much work was done, so a time is judged by its rate."""
    api: str = ""
    nodes: int | None = None
    tasks: int | None = None
    """Fewer nodes or tasks than the configuration asks for raise the flag `missing-tasks`."""
    tasks_asked: int | None = None
    """Where the program's own options ask for only some of the launcher's tasks."""
    transfer_bytes: int | None = None
    block_bytes: int | None = None
    segments: int | None = None
    facts: dict[str, str] = {}
    """What else was observed, such as `engine`. Reports list these, and `compare` their changes."""
    flags: tuple[str, ...] = ()
    """Codes of the program's own flags, or of general ones that only it can see."""
    caveats: tuple[str, ...] = ()


class World(Struct, frozen=True, kw_only=True):
    """What came of starting a program on a configuration's ranks, to see whether they meet."""

    sizes: list[int]
    """Of each MPI world that formed."""
    status: int
    output: str
    clock_offset_s: float | None = None
    """The most by which the nodes' clocks differ, if the program leaves that in its times."""


Shell = Callable[[str], tuple[int, str]]
"""Runs a command as a launch would, and returns its exit status and all that it printed."""


class Program(Protocol):
    """A module of `iorig.programs` has one as `PROGRAM`, and a recipe's `programKind` names it.

    A class that inherits from this one gets the methods that have a body.
    """

    @property
    def flags(self) -> Sequence[Flag]:
        """Those that it defines itself."""

    @property
    def caveats(self) -> Sequence[Caveat]: ...

    def metrics(self, configuration: Configuration) -> Sequence[Metric]:
        """The first is judged, unless the recipe's `metric` names another."""

    def operations(self, configuration: Configuration) -> Sequence[str]:
        """Those that a launch will measure. A target can name no other."""
        return ()

    def revise(self, recipe: Sequence[Element], rows: list[dict[str, str]]) -> bool:
        """May change a default that depends on all the rows. True has JUBE expand them again."""
        return False

    def configure(
        self, configuration: Configuration, parameters: Mapping[str, str], patterns: list[Pattern]
    ) -> Configuration:
        """Refuses what cannot work, and adds what the parameters imply, such as the bytes."""
        return configuration

    def observe(
        self,
        stack: Stack,
        configurations: Sequence[Configuration],
        settings: Settings,
        host: Machine,
        image: Machine | None,
    ) -> Stack:
        """Adds the executables that these configurations run, or refuses the machine."""

    def obstacle(self, configuration: Configuration, stack: Stack) -> str:
        """Why this one arm cannot run on the stack. Empty if it can."""
        return ""

    def environment(
        self, inherited: dict[str, str], configuration: Configuration, stack: Stack
    ) -> dict[str, str]:
        """The variables of a launch."""
        return inherited

    def check_world(
        self, configuration: Configuration, environment: Mapping[str, str], run: Shell
    ) -> World | None:
        """Asked once in each job. None if the program has no quick way to tell."""
        return None

    def progress(self, launch: LaunchOutput) -> Progress | None:
        """Of a pilot, for a program that gives its configurations a `stonewall`."""
        return None

    def misreading(self, launch: LaunchOutput, earlier: LaunchOutput | None) -> str:
        """Why the recipe cannot get its figures from a launch that succeeded. Empty if it can.

        `earlier` is the last launch of the same point that could be read.
        """
        return ""

    def failure(
        self, configuration: Configuration, stdout: str, stderr: str, exit_code: int
    ) -> str:
        """Why a launch failed and what to do about it. Empty if it succeeded."""

    def read(self, launch: LaunchOutput) -> Iterable[Reading]:
        """In the order measured. It must not raise, whatever was printed."""


Programs = Mapping[str, Program]


def program_of(configuration: Configuration, programs: Programs) -> Program:
    if configuration.program not in programs:
        raise unknown_name("program", configuration.program, programs)
    return programs[configuration.program]


def check_metric(configuration: Configuration, program: Program) -> None:
    names = [metric.name for metric in program.metrics(configuration)]
    if configuration.metric and configuration.metric not in names:
        raise unknown_name("metric", configuration.metric, names)
