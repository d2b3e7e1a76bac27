"""IOR and the built-in engine that follows it."""

from collections.abc import Iterable, Sequence

from iorig.model.doubts import Caveat, Flag
from iorig.model.metric import Metric
from iorig.model.plan import Configuration
from iorig.model.program import LaunchOutput, Program, Reading
from iorig.programs.ior import reading
from iorig.programs.ior.diagnosis import failure_reason
from iorig.programs.ior.launching import Launching


class Ior(Launching):
    flags: Sequence[Flag] = reading.FLAGS
    caveats: Sequence[Caveat] = reading.CAVEATS

    def metrics(self, configuration: Configuration) -> Sequence[Metric]:
        return reading.METRICS

    def operations(self, configuration: Configuration) -> Sequence[str]:
        flags = configuration.command.split()
        asked = [name for name, flag in (("write", "-w"), ("read", "-r")) if flag in flags]
        return asked or ("write", "read")

    def failure(
        self, configuration: Configuration, stdout: str, stderr: str, exit_code: int
    ) -> str:
        return failure_reason(stdout, stderr, exit_code)

    def read(self, launch: LaunchOutput) -> Iterable[Reading]:
        return reading.read(launch)


PROGRAM: Program = Ior()
