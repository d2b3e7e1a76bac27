"""Which operations of a launch ran on another node than the one that wrote the data."""

from iorig.model.extras import ExtraReader, Extras
from iorig.model.measurement import Measurement
from iorig.model.program import LaunchOutput
from iorig.programs.ior import parsing as ior
from iorig.programs.mdtest import parsing as mdtest
from iorig.programs.mdtest.reading import is_on_another_node

_NOTE = "on_another_node"


def ran_on_another_node(row: Measurement) -> bool:
    return row.operation in row.notes.get(_NOTE, "").split()


def _read(launch: LaunchOutput) -> Extras:
    if launch.configuration.parameters.get("answer") != "acceptance":
        return Extras()
    if launch.configuration.program == "mdtest":
        seen = [
            (operation, is_on_another_node(run, operation))
            for run in mdtest.parse_output(launch.stdout)
            for operation in run.phases
        ]
    else:
        seen = [
            (phase.access, phase.access == "read" and bool(run.reads_elsewhere))
            for run in ior.parse_output(launch.stdout, launch.stderr).runs
            for phase in run.phases
        ]
    always = {name for name, _ in seen} - {name for name, moved in seen if not moved}
    return Extras({_NOTE: " ".join(sorted(always))})


READER = ExtraReader(_read)
