"""Proves, through the launcher that the rounds will use, that a job's nodes can work together."""

import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.outcome import Allocation
from iorig.model.plan import DATA_VARIABLE, Configuration
from iorig.model.program import Programs, program_of
from iorig.model.rundir import Round
from iorig.model.scheduler import CurrentJob
from iorig.running.shell import Stopped, run_shell
from iorig.system.apptainer.commands import for_runtime
from iorig.system.environment import Environment
from iorig.system.units import KIB

# Builtins only, as the launcher may lead into an image that has few programs.
_PROBE = """
token=none cpus=0
{ read -r token <"$0"; } 2>/dev/null
read -r host </proc/sys/kernel/hostname
while read -r key value; do [ "$key" = Cpus_allowed_list: ] && bound=$value; done </proc/self/status
while read -r key value _; do [ "$key" = MemTotal: ] && memory=$value; done </proc/meminfo
while read -r key _; do case $key in cpu[0-9]*) cpus=$((cpus + 1)) ;; esac; done </proc/stat
echo "rank-report ${NODE_NAME:-$host} $host $token $bound $cpus $memory"
"""
_REPORT = re.compile(r"rank-report (\S+) (\S+) (\S+) (\S+) (\d+) (\d+)")
_NODES_SHOWN = 8
_FOR_ANY_LAUNCHER = (
    "Check that the site's `launcher` belongs to the MPI that the engine was built with."
)
_FOR_AN_IMAGE = (
    "\nHere the MPI is the image's, and iorig's images speak pmix. They learn of it from the "
    "environment, so nothing may give Apptainer --cleanenv. If the launcher has no pmix, have the "
    "host's MPI bound in with the site's setting `image_mpi` (docs/how-to/images.md)."
)


@dataclass(frozen=True)
class Rank:
    node: str
    host: str
    token: str
    bound_to: str
    cpus: int
    memory_bytes: int


def one_of_each_launcher(rounds: list[Round]) -> list[Configuration]:
    """The arms of the widest point, which may each start their ranks in a way of their own."""
    widest = max((each.point for each in rounds), key=lambda point: (point.nodes, point.tasks))
    return list({each.launcher: each for each in widest.configurations if each.launcher}.values())


@dataclass(frozen=True, kw_only=True)
class NodeCheck:
    samples: list[Configuration]
    job: CurrentJob
    programs: Programs
    environment_of: Callable[[Configuration], Environment]
    data_root: Path
    log: Path
    timeout_s: float

    def observe(self, allocation: Allocation) -> Allocation:
        """Checks each sample's launcher, and returns the allocation as its ranks see it."""
        for sample in self.samples:
            ranks = self.check_nodes(sample)
            if (offset := self.check_world(sample)) is not None:
                allocation = replace(allocation, clock_offset_s=offset)
            if sample is self.samples[0]:
                allocation = _as_observed(allocation, ranks)
        return allocation

    def again(self) -> None:
        for sample in self.samples[:1]:
            self.check_nodes(sample)

    def check_nodes(self, configuration: Configuration) -> list[Rank]:
        """Every task starts, on the right number of nodes, and reads what this node just wrote."""
        configuration = for_runtime(configuration, self.environment_of(configuration))
        token = secrets.token_hex(8)
        probe = _PROBE.replace("NODE_NAME", self.job.node_name_variable or "host")
        status, output = self._run(
            configuration,
            f'echo {token} >"${DATA_VARIABLE}/token" && '
            f"{configuration.launcher} sh -c '{probe}' \"${DATA_VARIABLE}/token\"",
        )
        ranks = [
            Rank(node, host, seen, bound, int(cpus), int(memory) * KIB)
            for node, host, seen, bound, cpus, memory in _REPORT.findall(output)
        ]
        tasks, nodes = configuration.tasks or 1, configuration.nodes or 1
        if status or len(ranks) != tasks:
            raise InputError(
                f"`{configuration.launcher}` started {len(ranks)} of {tasks} tasks"
                f"{self._evidence(output)} Check the nodes, and the site's launcher."
                + " Every node needs Apptainer or SingularityCE, and the image."
                * configuration.uses_image
            )
        spread = Counter(rank.host for rank in ranks)
        if len(spread) != nodes or max(spread.values()) > -(-tasks // nodes):
            raise InputError(
                f"`{configuration.launcher}` was to spread {tasks} tasks evenly over {nodes} "
                f"node(s), and placed them as {dict(spread)}. Correct the site's launcher."
            )
        if blind := sorted({rank.node for rank in ranks if rank.token != token}):
            raise InputError(
                f"{', '.join(blind[:_NODES_SHOWN])} cannot see the files that this job writes to "
                f"{self.data_root.parent}. Give a --scratch on a file system that all nodes mount."
            )
        return ranks

    def check_world(self, configuration: Configuration) -> float | None:
        """Tasks that fail to meet each run as rank 0 of 1, and still print fine numbers.

        Returns the most by which the nodes' clocks differ, if the program leaves that in its times.
        """
        environment = self.environment_of(configuration)
        configuration = for_runtime(configuration, environment)
        program, tasks = program_of(configuration, self.programs), configuration.tasks or 1
        world = program.check_world(configuration, environment, partial(self._run, configuration))
        if not world:
            return None
        if world.sizes == [tasks] and not world.status:
            return world.clock_offset_s
        if world.sizes and set(world.sizes) != {tasks}:
            found = f"formed {len(world.sizes)} MPI worlds of {world.sizes[0]}, not one of {tasks}."
        else:
            found = f"did not form an MPI world{self._evidence(world.output)}"
        advice = self.job.advice_on_mpi(configuration.launcher) or _FOR_ANY_LAUNCHER
        raise InputError(
            f"the {tasks} task(s) of `{configuration.launcher}` {found}\n{advice}"
            + _FOR_AN_IMAGE * configuration.uses_image
        )

    def _run(self, configuration: Configuration, command: str) -> tuple[int, str]:
        data = self.data_root / "check"
        data.mkdir()
        log = self.log
        start = log.stat().st_size if log.exists() else 0
        environment = self.environment_of(configuration) | {DATA_VARIABLE: str(data)}
        try:
            status, ending = run_shell(command, environment, log, log, self.timeout_s), ""
        except Stopped:
            status, ending = 1, f"error: no answer in {self.timeout_s:g} s"
        finally:
            shutil.rmtree(data, ignore_errors=True)
        return status, log.read_bytes()[start:].decode(errors="replace") + ending

    def _evidence(self, output: str) -> str:
        lines = [line.strip() for line in output.splitlines() if "rank-report" not in line]
        errors = (line for line in lines if re.search(r"error|not found|fatal", line, re.I))
        said = next(errors, "")[:200]
        return f"{f' ({said})' if said else ''}; see {self.log.name}."


def _as_observed(allocation: Allocation, ranks: list[Rank]) -> Allocation:
    """The worker may sit on a login node, or be confined to some of its node's CPUs."""
    allocation = replace(allocation, binding=describe_binding(ranks))
    if allocation.shared_host:
        return allocation
    return replace(
        allocation,
        cpus_per_node=min(rank.cpus for rank in ranks),
        memory_bytes=min(rank.memory_bytes for rank in ranks),
        cpu_model=allocation.cpu_model if allocation.host in {r.host for r in ranks} else "",
    )


def describe_binding(ranks: list[Rank]) -> str:
    """The CPUs that each task may use, as in `node1: 0 1; node2: 2 3`, equal nodes together."""
    by_node: dict[str, list[str]] = {}
    for rank in sorted(ranks, key=lambda each: (each.node, _first_cpu(each))):
        by_node.setdefault(rank.node, []).append(rank.bound_to)
    alike: dict[str, list[str]] = {}
    for node, bindings in by_node.items():
        alike.setdefault(" ".join(bindings), []).append(node)
    return "; ".join(f"{','.join(nodes)}: {bindings}" for bindings, nodes in alike.items())


def _first_cpu(rank: Rank) -> int:
    return int(re.split("[,-]", rank.bound_to)[0])
