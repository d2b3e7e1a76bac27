"""What IOR needs in order to run: sizes that fit, an engine with its APIs, and ranks that meet."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.machine import Machine
from iorig.model.manifest import Engine, Image, Settings, Stack
from iorig.model.plan import (
    DATA_VARIABLE,
    ENGINE_VARIABLE,
    IOR_RELEASE_VARIABLE,
    Configuration,
    Pattern,
)
from iorig.model.program import LaunchOutput, Program, Shell, World
from iorig.model.stonewall import Progress
from iorig.planning.planner import whole_number
from iorig.programs.ior import engines, stonewall
from iorig.programs.ior.mpi_io_needs import missing_library, with_mpi_io
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.syncing import sync_alike
from iorig.system.environment import Environment

_WORD_BYTES = 8
_WORLD_SIZE = re.compile(r"\btasks\s*: (\d+)")
# Barriers start each step on all nodes at once, and of several tries one meets no delay.
_FOR_THE_CLOCKS = "-g -i 20"
# One start of the image answers everything. Each answer ends with a NUL.
_QUESTIONS = r"""
for name; do
    path=$(command -v "$name") && path=$(readlink -f "$path"); printf '%s\0' "$path"
    [ -z "$path" ] || sha256sum <"$path"; printf '\0'
    [ -z "$path" ] || "$path" -h 2>&1; printf '\0'
    [ -z "$path" ] || ldd "$path"; printf '\0'
done
"""


class Launching(Program):
    """The half of the program that runs it."""

    def revise(self, recipe: Sequence[Element], rows: list[dict[str, str]]) -> bool:
        return sync_alike(recipe, rows)

    def configure(
        self, configuration: Configuration, parameters: Mapping[str, str], patterns: list[Pattern]
    ) -> Configuration:
        configuration = replace(
            configuration,
            api=parameters.get("api", ""),
            transfer_bytes=whole_number(parameters, "transferSize"),
            block_bytes=whole_number(parameters, "blockSize"),
            segments=whole_number(parameters, "segmentCount"),
        )
        transfer, block = configuration.transfer_bytes, configuration.block_bytes or 0
        if configuration.uses_engine and transfer and (transfer % _WORD_BYTES or block % transfer):
            raise InputError(
                f"IOR needs transferSize ({parameters['transferSize']}) to be a multiple of "
                f"{_WORD_BYTES} bytes, and blockSize ({parameters.get('blockSize')}) a multiple "
                "of it"
            )
        if limit := stonewall.stonewall_of(configuration, parameters):
            return replace(configuration, stonewall=limit, segments=limit.most_steps)
        return configuration

    def observe(
        self,
        stack: Stack,
        configurations: Sequence[Configuration],
        settings: Settings,
        host: Machine,
        image: Machine | None,
    ) -> Stack:
        if "@" in stack.scratch:
            raise InputError(
                f"the scratch path {stack.scratch!r} holds '@': IOR splits its file name there. "
                "Give another --scratch."
            )
        if any(each.stonewall for each in configurations):
            amounts = ("bytesPerTask", "segmentCount")
            stonewall.refuse_fixed_amount(settings, amounts, stonewall.CEILING)
        apis = {api for each in configurations for api in engine_apis(each)}
        if image and stack.image:
            stack = replace(stack, image=_with_its_engine(stack.image, image, apis, settings))
        inside = stack.image.engine if stack.image else None
        if inside and all(each.uses_image for each in configurations):
            engine = inside
        else:
            engine = _native_engine(host, apis, settings, inside)
        return with_mpi_io(replace(stack, engine=engine), configurations, host, image)

    def obstacle(self, configuration: Configuration, stack: Stack) -> str:
        engine, apis = _engine_of(configuration, stack), engine_apis(configuration)
        if lacking := engines.lacking_apis(engine, apis):
            how = engines.how_to_get(engine.kind, lacking, in_image=configuration.uses_image)
            return f"{engine.path} lacks {', '.join(lacking)}. To get it: {how}"
        if configuration.stonewall and (reason := stonewall.obstacle(configuration, apis, engine)):
            return reason
        return missing_library(configuration, stack)

    def progress(self, launch: LaunchOutput) -> Progress | None:
        return stonewall.progress_of(launch.stdout)

    def environment(
        self, inherited: Environment, configuration: Configuration, stack: Stack
    ) -> Environment:
        engine = _engine_of(configuration, stack)
        others = {name: value for name, value in inherited.items() if name != IOR_RELEASE_VARIABLE}
        release = {IOR_RELEASE_VARIABLE: "4"} if engine.release == 4 else {}
        return others | release | {ENGINE_VARIABLE: engine.path}

    def check_world(
        self, configuration: Configuration, environment: Mapping[str, str], run: Shell
    ) -> World | None:
        if not configuration.uses_engine:
            return None
        for_clocks = IOR_RELEASE_VARIABLE in environment and (configuration.nodes or 1) > 1
        # Without -E, tasks that fail to meet would delete one another's file, and fail for that.
        status, output = run(
            f'{configuration.launcher} "${ENGINE_VARIABLE}" -a POSIX -w -F -k -E -t 4k -b 4k '
            f'{_FOR_THE_CLOCKS if for_clocks else ""} -o "${DATA_VARIABLE}/check"'
        )
        return World(
            sizes=world_sizes(output),
            status=status,
            output=output,
            clock_offset_s=_shortest_step(output) if for_clocks else None,
        )


def world_sizes(output: str) -> list[int]:
    return [int(size) for size in _WORLD_SIZE.findall(output)]


def engine_apis(configuration: Configuration) -> set[str]:
    """What the engine must offer: one backend may work through another."""
    # A launcher, such as jsrun, may have an -a of its own.
    flags = re.findall(rf"{ENGINE_VARIABLE}(.*?)(?:[;|&]|(?<!\\)\n|$)", configuration.command, re.S)
    named = {configuration.api, *re.findall(r" -a (\w+)", " ".join(flags))} - {""}
    return named if configuration.uses_engine else set()


def _engine_of(configuration: Configuration, stack: Stack) -> Engine:
    inside = stack.image.engine if stack.image and configuration.uses_image else None
    engine = inside or stack.engine
    assert engine is not None
    return engine


def _with_its_engine(image: Image, inside: Machine, apis: set[str], settings: Settings) -> Image:
    answers = iter(inside.ask(_QUESTIONS, *engines.PROGRAMS.values()).split("\0"))
    found, libraries = {}, {}
    for kind in engines.PROGRAMS:
        path, digest, help_text, libraries[kind] = (next(answers) for _ in range(4))
        found[kind] = engines.describe_engine(kind, path, digest[:64], help_text) if path else None
    engine = engines.choose_engine(found, apis, settings, image=Path(image.path))
    return replace(image, engine=engine, mpi_library=inside.mpi_library(libraries[engine.kind]))


def _native_engine(
    host: Machine, apis: set[str], settings: Settings, inside: Engine | None
) -> Engine:
    found = {kind: engines.find_engine(kind, host.environment) for kind in engines.PROGRAMS}
    if not inside:
        return engines.choose_engine(found, apis, settings)
    try:
        return engines.choose_engine(found, apis, replace(settings, engine=inside.kind))
    except InputError as error:
        raise InputError(
            f"the arms outside the image must run the same engine as those inside it, "
            f"{engines.PROGRAMS[inside.kind]} (--engine chooses). Outside, {error}"
        ) from error


def _shortest_step(output: str) -> float | None:
    """A step runs from the earliest start to the latest end, so none is shorter than the offset."""
    phases = [phase for run in parse_output(output).runs for phase in run.phases]
    steps = [time for each in phases for time in (each.open_s, each.xfer_s, each.close_s)]
    return min((time for time in steps if time is not None), default=None)
