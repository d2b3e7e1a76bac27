"""Proves, through the launcher that the rounds will use, that a job's nodes can work together."""

import re
import secrets
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.outcome import Allocation
from iorig.model.plan import DATA_VARIABLE, ENGINE_VARIABLE, IOR_RELEASE_VARIABLE, Configuration
from iorig.programs.ior.parsing import parse_output
from iorig.running.shell import Stopped, run_shell
from iorig.schedulers.slurm import commands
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
echo "rank-report ${SLURMD_NODENAME:-$host} $host $token $bound $cpus $memory"
"""
_REPORT = re.compile(r"rank-report (\S+) (\S+) (\S+) (\S+) (\d+) (\d+)")
_WORLD_SIZE = re.compile(r"\btasks\s*: (\d+)")
# Barriers start each step on all nodes at once, and of several tries one meets no delay.
_FOR_THE_CLOCKS = "-g -i 20"
_NODES_SHOWN = 8
_FOR_AN_IMAGE = (
    "\nHere the MPI is the image's, and iorig's images speak pmix. They learn of it from the "
    "environment, so nothing may give Apptainer --cleanenv. If this Slurm has no pmix, have the "
    "host's MPI bound in with the site's setting `image_mpi` (docs/images.md)."
)


@dataclass(frozen=True)
class Rank:
    node: str
    host: str
    token: str
    bound_to: str
    cpus: int
    memory_bytes: int


@dataclass(frozen=True)
class Preflight:
    environment_of: Callable[[Configuration], Environment]
    data_root: Path
    log_stem: Path
    timeout_s: float

    def observe(self, samples: list[Configuration], allocation: Allocation) -> Allocation:
        """Checks each sample's launcher, and returns the allocation as its ranks see it."""
        for sample in samples:
            ranks = self.check_nodes(sample)
            if sample.uses_engine and (offset := self.check_world(sample)) is not None:
                allocation = replace(allocation, clock_offset_s=offset)
            if sample is samples[0]:
                allocation = _as_observed(allocation, ranks)
        return allocation

    def check_nodes(self, configuration: Configuration) -> list[Rank]:
        """Every task starts, on the right number of nodes, and reads what this node just wrote."""
        configuration = for_runtime(configuration, self.environment_of(configuration))
        token = secrets.token_hex(8)
        status, output = self._run(
            configuration,
            f'echo {token} >"${DATA_VARIABLE}/token" && '
            f"{configuration.launcher} sh -c '{_PROBE}' \"${DATA_VARIABLE}/token\"",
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

        Returns the most by which the nodes' clocks differ, if the engine leaves that in its times.
        """
        configuration = for_runtime(configuration, self.environment_of(configuration))
        tasks = configuration.tasks or 1
        is_ior_4 = IOR_RELEASE_VARIABLE in self.environment_of(configuration)
        clock_flags = _FOR_THE_CLOCKS if is_ior_4 and (configuration.nodes or 1) > 1 else ""
        # Without -E such tasks would delete one another's file, and fail for the wrong reason.
        status, output = self._run(
            configuration,
            f'{configuration.launcher} "${ENGINE_VARIABLE}" -a POSIX -w -F -k -E -t 4k -b 4k '
            f'{clock_flags} -o "${DATA_VARIABLE}/check"',
        )
        worlds = [int(size) for size in _WORLD_SIZE.findall(output)]
        if worlds == [tasks] and not status:
            return _shortest_step(output) if clock_flags else None
        if worlds and set(worlds) != {tasks}:
            found = f"formed {len(worlds)} MPI worlds of {worlds[0]}, not one of {tasks}."
        else:
            found = f"did not form an MPI world{self._evidence(output)}"
        raise InputError(
            f"the {tasks} task(s) of `{configuration.launcher}` {found}\n"
            + _advice_on_pmi(configuration.launcher)
            + _FOR_AN_IMAGE * configuration.uses_image
        )

    def _run(self, configuration: Configuration, command: str) -> tuple[int, str]:
        data = self.data_root / "check"
        data.mkdir()
        log = self._log
        start = log.stat().st_size if log.exists() else 0
        environment = self.environment_of(configuration) | {DATA_VARIABLE: str(data)}
        try:
            status, ending = run_shell(command, environment, log, log, self.timeout_s), ""
        except Stopped:
            status, ending = 1, f"error: no answer in {self.timeout_s:g} s"
        finally:
            shutil.rmtree(data, ignore_errors=True)
        return status, log.read_bytes()[start:].decode(errors="replace") + ending

    @property
    def _log(self) -> Path:
        return self.log_stem.with_name(f"{self.log_stem.name}.check.log")

    def _evidence(self, output: str) -> str:
        lines = [line.strip() for line in output.splitlines() if "rank-report" not in line]
        errors = (line for line in lines if re.search(r"error|not found|fatal", line, re.I))
        said = next(errors, "")[:200]
        return f"{f' ({said})' if said else ''}; see {self._log.name}."


def _shortest_step(output: str) -> float | None:
    """A step runs from the earliest start to the latest end, so none is shorter than the offset."""
    phases = [phase for run in parse_output(output).runs for phase in run.phases]
    steps = [time for each in phases for time in (each.open_s, each.xfer_s, each.close_s)]
    return min((time for time in steps if time is not None), default=None)


def _advice_on_pmi(launcher: str) -> str:
    if not re.search(r"\bsrun\b", launcher):
        return "Check that the site's `launcher` belongs to the MPI that the engine was built with."
    named = re.search(r"--mpi[= ](\w+)", launcher)
    in_use = named[1] if named else commands.default_mpi_type() or "none"
    family = in_use.partition("_v")[0]
    others = [name for name in commands.mpi_types() if not name.startswith((family, "none"))]
    lacking = f"The engine's MPI does not seem to speak {in_use}. " if family != "none" else ""
    choice = f"Try another that this Slurm offers ({', '.join(others)}) with --set mpi=NAME. "
    return (
        f"Slurm and MPI must speak the same PMI. {lacking}{choice if others else ''}"
        "Open MPI needs to be built with PMIx, MPICH wants pmi2, and Cray's MPICH cray_shasta. "
        "Or make the site's `launcher` this MPI's own mpirun."
    )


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
