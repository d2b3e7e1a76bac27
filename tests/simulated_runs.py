"""Run directories with made-up times, in which the true answer is known."""

import itertools
import math
import random
from dataclasses import dataclass, field

from msgspec.structs import replace

from iorig import registry
from iorig.model.manifest import Engine, Manifest, Settings, Site, Stack
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import Configuration, Plan, Point
from iorig.model.rundir import RunDirectory
from iorig.report import summary
from iorig.system.units import GIB, MIB, parse_size

BYTES_PER_TASK = 512 * MIB
FULL_MATRIX = {
    "nodes": ["1", "2", "4", "6", "8"],
    "taskspernode": ["1", "2", "4", "8", "16", "32"],
    "transferSize": ["128k", "1m", "4m", "256m"],
}

_OUTPUT = """IOR-3.3.0: MPI Coordinated Test of Parallel I/O
Command line        : {command}

Options:
api                 : {api}
access              : file-per-process
segments            : {segments}
nodes               : {nodes}
tasks               : {tasks}
clients per node    : {per_node}
repetitions         : {repetitions}
xfersize            : {kib} KiB
blocksize           : {kib} KiB

Results:

access bw(MiB/s) IOPS Latency(s) block(KiB) xfer(KiB) open(s) wr/rd(s) close(s) total(s) iter
------ --------- ---- ---------- ---------- --------- ------- -------- -------- -------- ----
{rows}
"""


@dataclass
class Arm:
    api: str = "POSIX"
    slowdown: float = 1.0
    per_transfer_us: float = 0.0
    per_open_us: float = 0.0


def _posix_and_pdi():
    return {"POSIX": Arm(), "PDI": Arm("PDI", per_transfer_us=20, per_open_us=400)}


@dataclass
class Simulation:
    matrix: dict = field(default_factory=lambda: {"transferSize": ["128k", "256m"]})
    arms: dict = field(default_factory=_posix_and_pdi)
    parameters: dict = field(default_factory=dict)
    versions: dict = field(default_factory=dict)
    allocation: dict = field(default_factory=dict)
    pdi_runtime: str = "1.10.0"
    baseline: str = ""
    """The first arm, unless given."""
    question: str = ""
    rounds: int = 10
    repetitions: int = 3
    noise: float = 0.01
    seed: int = 3

    def plan_into(self, path):
        run = RunDirectory(path)
        path.mkdir()
        combinations = itertools.product(*self.matrix.values())
        points = [self._point(dict(zip(self.matrix, each, strict=True))) for each in combinations]
        engine = Engine(kind="ior", path="/ior", sha256="0", apis=[], pdi_runtime=self.pdi_runtime)
        stack = Stack(
            engine=engine,
            scratch="/scratch",
            filesystem="lustre",
            mount_point="/",
            versions=self.versions,
        )
        manifest = Manifest(
            iorig_version="0",
            created="2025-01-01T00:00:00+00:00",
            recipe="simulation",
            question=self.question,
            site=Site(name="nowhere"),
            settings=Settings(rounds=self.rounds),
            stack=stack,
        )
        run.save(manifest, Plan(points=points))
        allocation = Allocation(
            id="only",
            started="",
            host="n1",
            nodes=["n1"],
            cpus_per_node=64,
            memory_bytes=64 * GIB,
            filesystem="lustre",
            data_root="/scratch/data",
            **self.allocation,
        )
        run.save_allocation(allocation)
        return run

    def run_into(self, path, *, rounds_done=None):
        run, chance = self.plan_into(path), random.Random(self.seed)
        for index, point in enumerate(run.plan().points):
            for number in range(1, (rounds_done or self.rounds) + 1):
                for place, configuration in enumerate(point.configurations):
                    folder = run.launch_folder(index, number, 1, place)
                    folder.mkdir(parents=True)
                    (folder / "stdout").write_text(self._output(configuration, chance))
                    run.save_outcome(folder, Outcome(state="done", allocation="only"))
        return run

    def _point(self, values):
        nodes, size = int(values.get("nodes", 1)), parse_size(values.get("transferSize", "1m"))
        configurations = [
            Configuration(
                arm=name,
                command=f"ior -a {arm.api} -F",
                api=arm.api,
                nodes=nodes,
                tasks=nodes * int(values.get("taskspernode", 1)),
                transfer_bytes=size,
                block_bytes=size,
                segments=BYTES_PER_TASK // size,
                repetitions=self.repetitions,
                parameters=values | self.parameters,
            )
            for name, arm in self.arms.items()
        ]
        baseline = self.baseline or next(iter(self.arms))
        return Point(values=values, baseline=baseline, configurations=configurations)

    def _output(self, configuration, chance):
        arm, tasks = self.arms[configuration.arm], configuration.tasks
        transfers, kib = configuration.segments, configuration.transfer_bytes // 1024
        luck = chance.lognormvariate(0, self.noise)
        rows = []
        for repetition, (access, seconds) in itertools.product(
            range(self.repetitions), (("write", 0.2), ("read", 0.1))
        ):
            moving = seconds * math.sqrt(tasks / configuration.nodes) * arm.slowdown
            moving = (moving + transfers * arm.per_transfer_us / 1e6) * luck
            opening = (100 + arm.per_open_us) / 1e6 * chance.lognormvariate(0, self.noise)
            total = opening + moving + 1e-5
            rows.append(
                f"{access} {configuration.bytes_per_pass / MIB / total:.2f} "
                f"{tasks * transfers / moving:.2f} {moving / transfers:.6f} {kib} {kib} "
                f"{opening:.6f} {moving:.6f} 0.000010 {total:.6f} {repetition}"
            )
        return _OUTPUT.format(
            command=configuration.command,
            api=arm.api,
            segments=transfers,
            nodes=configuration.nodes,
            tasks=tasks,
            per_node=tasks // configuration.nodes,
            repetitions=self.repetitions,
            kib=kib,
            rows="\n".join(rows),
        )


def report_page(findings):
    return summary.report_page(findings, registry.studies())


def with_values(measurement, **values):
    return replace(measurement, values=measurement.values | values)


def flagged(results, flag, **where):
    """With this flag on each row that has these values."""
    rows = [
        replace(row, flags=(*row.flags, flag))
        if all(getattr(row, name) == value for name, value in where.items())
        else row
        for row in results.measurements
    ]
    return replace(results, measurements=rows)


def fail_launch(run, point, round_number, arm, reason):
    folder = run.launch_folder(point, round_number, 1, arm)
    (folder / "stdout").write_text("")
    run.save_outcome(folder, Outcome(state="failed", reason=reason, exit_code=1))
