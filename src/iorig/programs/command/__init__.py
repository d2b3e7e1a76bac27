"""Any shell command. Its exit status says whether it succeeded, and patterns what it measured."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from iorig.model.doubts import Caveat, Flag
from iorig.model.errors import InputError, unknown_name
from iorig.model.machine import Machine
from iorig.model.manifest import Settings, Stack
from iorig.model.metric import WALL_TIME, Metric
from iorig.model.plan import Configuration, Pattern
from iorig.model.program import WHOLE_RUN, LaunchOutput, Program, Reading
from iorig.planning.planner import whole_number
from iorig.programs.command import patterns as matching
from iorig.programs.command.executables import find_executables, named_files
from iorig.running.failures import explain_failure

UNNAMED = "figure"
"""The name of the pattern that `iorig versus` is given."""

_TITLES = {UNNAMED: "printed value"}


class Command(Program):
    flags: Sequence[Flag] = ()
    caveats: Sequence[Caveat] = ()

    def configure(
        self, configuration: Configuration, parameters: Mapping[str, str], patterns: list[Pattern]
    ) -> Configuration:
        directory = parameters.get("directory", "")
        if directory and not directory.startswith("/"):
            raise InputError(f"directory is {directory!r}. Give the whole path, from the root.")
        if (better := parameters.get("better") or "lower") not in ("lower", "higher"):
            raise unknown_name("value of `better`", better, ("lower", "higher"))
        own = [each for each in patterns if not _serves_bare_jube(each)]
        configuration = replace(
            configuration,
            # The nodes are checked through the launcher, which a serial command should not need.
            launcher=configuration.launcher if _uses_launcher(configuration) else "",
            directory=directory,
            executables=named_files(parameters.get("executables", "")),
            written_bytes=whole_number(parameters, "bytesPerLaunch"),
            patterns=[matching.prepared(each, parameters) for each in own],
        )
        matching.check_judged(configuration)
        if better == "higher" and configuration.metric in ("", WALL_TIME.name):
            raise InputError("`better` is higher, but wall time is judged. Name a `metric`.")
        return configuration

    def observe(
        self,
        stack: Stack,
        configurations: Sequence[Configuration],
        settings: Settings,
        host: Machine,
        image: Machine | None,
    ) -> Stack:
        found = find_executables(configurations, host, image)
        return replace(stack, executables=[*stack.executables, *found])

    def metrics(self, configuration: Configuration) -> Sequence[Metric]:
        is_higher = configuration.parameters.get("better") == "higher"
        better: Literal["lower", "higher"] = "higher" if is_higher else "lower"
        figures = matching.figures_of(configuration)
        return [
            WALL_TIME,
            *(Metric(each.name, each.unit, better, _TITLES.get(each.name, "")) for each in figures),
        ]

    def operations(self, configuration: Configuration) -> Sequence[str]:
        return (WHOLE_RUN,)

    def failure(
        self, configuration: Configuration, stdout: str, stderr: str, exit_code: int
    ) -> str:
        return explain_failure(stdout, stderr, exit_code) if exit_code else ""

    def misreading(self, launch: LaunchOutput, earlier: LaunchOutput | None) -> str:
        return matching.misreading(launch, earlier)

    def read(self, launch: LaunchOutput) -> Iterator[Reading]:
        if launch.outcome and launch.outcome.state == "failed":
            return
        values, texts = matching.read(launch)
        yield Reading(operation=WHOLE_RUN, values=values, facts=texts)


def _serves_bare_jube(pattern: Pattern) -> bool:
    """Those of common/command.xml find the wall time and the judged value for `jube result`."""
    return pattern.files == [WALL_TIME.name] or (pattern.name, pattern.mode) == ("value", "text")


def _uses_launcher(configuration: Configuration) -> bool:
    return configuration.launcher.split(" apptainer ")[0] in configuration.command


PROGRAM: Program = Command()
