"""mdtest 3.3 and 4, and the built-in iorig-mdbench that follows it."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from iorig.model.doubts import Caveat, Flag
from iorig.model.errors import InputError
from iorig.model.machine import Machine
from iorig.model.manifest import Settings, Stack
from iorig.model.metric import Metric
from iorig.model.plan import DATA_VARIABLE, Configuration, Pattern
from iorig.model.program import LaunchOutput, Program, Reading, Shell, World
from iorig.model.stonewall import PARAMETER, STATUS_FILE, Progress, Stonewall
from iorig.planning.planner import whole_number
from iorig.programs.ior import stonewall
from iorig.programs.mdtest import executables, reading
from iorig.programs.mdtest.parsing import failed_call, parse_output
from iorig.running.failures import explain_failure, quote
from iorig.system.environment import Environment
from iorig.system.units import KIB, parse_size

PATH_VARIABLE = "IORIG_MDTEST"
CEILING = "maxFilesPerTask"

_LIMIT_FLAGS = re.compile(rf"-n (\d+) -W (\d+) -x {STATUS_FILE}")
# These change the number of files, which iorig must know beforehand.
_OF_THE_AMOUNT = re.compile(r"(?<!\S)-[nIzbwWxi]")
_REFUSED_FLAG = re.compile(r"Error invalid argument: *(\S*)")
_PHASES = {"-C": "create", "-T": "stat", "-E": "read", "-r": "remove"}
_BLOCK_BYTES = 4 * KIB


class Mdtest(Program):
    flags: Sequence[Flag] = reading.FLAGS
    caveats: Sequence[Caveat] = ()

    def configure(
        self, configuration: Configuration, parameters: Mapping[str, str], patterns: list[Pattern]
    ) -> Configuration:
        if clash := _OF_THE_AMOUNT.search(parameters.get("options", "")):
            raise InputError(
                f"mdtest's {clash[0]} in `options` would hide how much the run needs. Use "
                f"filesPerTask, fileSize, repetitions and {PARAMETER}."
            )
        tasks = configuration.tasks or 1
        size = parse_size(parameters.get("fileSize", "")) or 0
        step_bytes = tasks * -(-size // _BLOCK_BYTES) * _BLOCK_BYTES
        configuration = replace(configuration, api="POSIX", transfer_bytes=size or None)
        if not stonewall.is_asked_for(parameters, CEILING):
            if not (count := whole_number(parameters, "filesPerTask")):
                return configuration
            # One more for each task's directory.
            return replace(
                configuration, files=tasks * (count + 1), written_bytes=count * step_bytes
            )
        if not (found := _LIMIT_FLAGS.search(configuration.command)):
            raise stonewall.refuse_lost_limit()
        limit = Stonewall(
            seconds=int(found[2]),
            most_steps=int(found[1]),
            ceiling=CEILING,
            step_bytes=step_bytes,
            step_files=tasks,
        )
        return replace(configuration, stonewall=limit)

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
                f"the scratch path {stack.scratch!r} holds '@': mdtest splits its directory there. "
                "Give another --scratch."
            )
        if any(each.stonewall for each in configurations):
            stonewall.refuse_fixed_amount(settings, ("filesPerTask",), CEILING)
        # The image's comes first, and the arms outside it must run the same program.
        found, engine = [], str(settings.engine)
        if image and any(each.uses_image for each in configurations):
            found.append(executables.choose(engine, image, in_image=True))
            engine = executables.kind_of(found[0])
        if not all(each.uses_image for each in configurations):
            found.append(executables.choose(engine, host, in_image=False))
        return replace(stack, executables=[*stack.executables, *found])

    def environment(
        self, inherited: Environment, configuration: Configuration, stack: Stack
    ) -> Environment:
        ours = [each for each in stack.executables if each.name in executables.PROGRAMS.values()]
        return inherited | {PATH_VARIABLE: ours[0 if configuration.uses_image else -1].path}

    def check_world(
        self, configuration: Configuration, environment: Mapping[str, str], run: Shell
    ) -> World | None:
        flags = f'-F -C -n 1 -d "${DATA_VARIABLE}"'
        status, output = run(f'{configuration.launcher} "${PATH_VARIABLE}" {flags}')
        sizes = [each.tasks or 0 for each in parse_output(output)]
        return World(sizes=sizes, status=status, output=output)

    def metrics(self, configuration: Configuration) -> Sequence[Metric]:
        return reading.METRICS

    def operations(self, configuration: Configuration) -> Sequence[str]:
        flags = configuration.command.split()
        return [name for flag, name in _PHASES.items() if flag in flags] or list(_PHASES.values())

    def failure(
        self, configuration: Configuration, stdout: str, stderr: str, exit_code: int
    ) -> str:
        both, runs = f"{stdout}\n{stderr}", parse_output(stdout)
        if refused := _REFUSED_FLAG.search(both):
            return (
                f"mdtest does not know the flag {quote(refused[1])}. Compare it with `mdtest -h`."
            )
        if any(run.data_errors for run in runs):
            return "The data read back differed from the data written. Check the storage."
        aborted = "ior ERROR:" in both or "MPI_ABORT was invoked" in both
        if exit_code or aborted or not runs or not all(run.phases for run in runs):
            said = re.sub(r"(?m)^\s*Command line.*", "", stdout)
            return explain_failure(said, stderr, exit_code, expected="mdtest's results")
        if warning := failed_call(both):
            return (
                f"mdtest counted operations that failed: {quote(warning)}. Check the storage, and "
                "that every node sees the scratch space."
            )
        return ""

    def progress(self, launch: LaunchOutput) -> Progress | None:
        return reading.progress_of(launch.stdout)

    def read(self, launch: LaunchOutput) -> Iterable[Reading]:
        return reading.read(launch)


PROGRAM: Program = Mdtest()
