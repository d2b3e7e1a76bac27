"""IOR's metrics, and the readings in its output."""

from collections.abc import Iterator

from iorig.model.doubts import Caveat, Flag
from iorig.model.metric import WALL_TIME, Metric
from iorig.model.program import LaunchOutput, Reading
from iorig.programs.ior.parsing import parse_output

BANDWIDTH = Metric("bw_mib_s", "MiB/s", "higher", "bandwidth")
IOPS = Metric("iops", "IOPS", "higher", "transfer rate")
METRICS = (
    Metric("total_s", "s", title="time", rate=BANDWIDTH, shown_as_rate=True),
    Metric("open_s", "s", title="open time"),
    Metric("xfer_s", "s", title="transfer time", rate=IOPS),
    Metric("close_s", "s", title="close time"),
    BANDWIDTH,
    IOPS,
    WALL_TIME,
)
FLAGS: tuple[Flag, ...] = ()
CAVEATS: tuple[Caveat, ...] = ()


def read(launch: LaunchOutput) -> Iterator[Reading]:
    for run in parse_output(launch.stdout, launch.stderr).runs:
        for phase in run.phases:
            yield Reading(operation=phase.access, values={BANDWIDTH.name: phase.bw_mib_s})
