"""`iorig-hpio`, which writes and reads noncontiguous regions through collective MPI-IO."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from iorig.model.doubts import Caveat, Flag
from iorig.model.errors import InputError
from iorig.model.machine import Machine
from iorig.model.manifest import Settings, Stack
from iorig.model.metric import Metric
from iorig.model.plan import Configuration, Pattern
from iorig.model.program import LaunchOutput, Program, Reading
from iorig.planning.planner import whole_number
from iorig.programs.ior import PROGRAM as IOR
from iorig.programs.ior.mpi_io_needs import missing_library, with_mpi_io

EXECUTABLE = "iorig-hpio"


class Hpio(Program):
    """It prints IOR's table, so IOR's reader, flags and metrics serve it."""

    flags: Sequence[Flag] = IOR.flags
    caveats: Sequence[Caveat] = IOR.caveats

    def configure(
        self, configuration: Configuration, parameters: Mapping[str, str], patterns: list[Pattern]
    ) -> Configuration:
        size, count = (whole_number(parameters, name) for name in ("regionSize", "regionCount"))
        if not (size and count):
            raise InputError(f"{EXECUTABLE} needs the parameters regionSize and regionCount")
        # The export shows one collective call as a transfer, a block and a segment.
        return replace(
            configuration,
            api="MPIIO",
            transfer_bytes=size * count,
            block_bytes=size * count,
            segments=whole_number(parameters, "segmentCount") or 1,
        )

    def observe(
        self,
        stack: Stack,
        configurations: Sequence[Configuration],
        settings: Settings,
        host: Machine,
        image: Machine | None,
    ) -> Stack:
        for inside in sorted({each.uses_image for each in configurations}):
            if not (found := (image if image and inside else host).find([EXECUTABLE])):
                raise InputError(
                    f"the image has no {EXECUTABLE}. Build one that has: iorig image build builtin"
                    if inside
                    else f"{EXECUTABLE} is not on the PATH. Install a C compiler and MPI, then "
                    "install iorig again (in a checkout: make -B setup)."
                )
            stack = replace(stack, executables=[*stack.executables, *found])
        return with_mpi_io(stack, configurations, host, image)

    def obstacle(self, configuration: Configuration, stack: Stack) -> str:
        return missing_library(configuration, stack)

    def metrics(self, configuration: Configuration) -> Sequence[Metric]:
        return IOR.metrics(configuration)

    def failure(
        self, configuration: Configuration, stdout: str, stderr: str, exit_code: int
    ) -> str:
        return IOR.failure(configuration, stdout, stderr, exit_code)

    def read(self, launch: LaunchOutput) -> Iterable[Reading]:
        return IOR.read(launch)


PROGRAM: Program = Hpio()
