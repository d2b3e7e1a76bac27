"""One cluster of containers: where it runs, what it is made of, and how to run commands on it."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from iorig.model.errors import InputError, unknown_name
from iorig.system.state import state_home
from iorig.tools.testbed import guest
from iorig.tools.testbed.docker import Container, Docker

DEFAULT_NAME = "testbed"
MAX_NODES = 8
USER = "bench"
HOME = f"/home/{USER}"
LOGIN = "login"
APPTAINER = "apptainer"
"""The Compose profile, whose services are named after it."""


class Node(Struct, frozen=True):
    name: str
    state: str
    """As Slurm has it, or `stopped` where the container is, and then `starting`."""


class ClusterStatus(Struct, frozen=True):
    name: str
    running: bool
    storage: str = ""
    image: str = ""
    nodes: list[Node] = []
    jobs: int = 0
    ost_bytes_per_s: int = 0
    """The limit on each OST of the Lustre guest, or 0 for none."""
    link_bytes_per_s: int = 0
    """The limit on each worker's link, in each direction, or 0 for none."""
    release: int = 0
    """Of Debian, or 0 where the cluster does not say, as under plain Compose."""


@dataclass(frozen=True)
class Cluster:
    name: str = DEFAULT_NAME

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,31}", self.name):
            raise InputError(
                f"{self.name!r} is no name for a cluster: use up to 32 of a-z, 0-9 and -."
            )

    @property
    def project(self) -> str:
        return f"iorig-{self.name}"

    @property
    def state_folder(self) -> Path:
        """Holds the Lustre guest, if there is one. Docker holds all other state."""
        return state_home() / "testbed" / self.name

    @property
    def has_guest(self) -> bool:
        return (self.state_folder / "guest").is_dir()

    @cached_property
    def docker(self) -> Docker:
        machine = guest.running(self.state_folder) if self.has_guest else None
        return Docker(machine.docker_host) if machine else Docker()

    def containers(self) -> dict[str, Container]:
        """By the name that Slurm knows them by."""
        found = self.docker.containers(self.project)
        roles = [each.service.removeprefix(f"{APPTAINER}-") for each in found]
        return {
            role if role in ("controller", LOGIN) else f"node{each.number}": each
            for role, each in zip(roles, found, strict=True)
        }

    def has_apptainer(self) -> bool:
        return any(each.service.startswith(APPTAINER) for each in self.containers().values())

    def running_container(self, node: str) -> Container:
        containers = self.containers()
        if containers and node not in containers:
            raise unknown_name("node", node, containers)
        if not containers or not containers[node].running:
            what = f"{node} of the cluster" if containers else "the cluster"
            option = "" if self.name == DEFAULT_NAME else f" --name {self.name}"
            raise InputError(
                f"{what} {self.name!r} is not running. Start it: iorig testbed up{option}"
            )
        return containers[node]

    def prefix(self, container: Container, *, terminal: bool) -> list[str]:
        """The words that make a command run on a node, as the ordinary user."""
        options = ["--interactive", *(["--tty"] if terminal else []), "--user", USER]
        return self.docker.command("exec", *options, container.id)

    def status(self) -> ClusterStatus:
        containers = self.containers()
        if LOGIN not in containers:
            return ClusterStatus(self.name, running=False)
        login = containers[LOGIN]
        running = login.running and "controller" in containers and containers["controller"].running
        states, jobs = self._ask_slurm(containers) if running else ({}, 0)
        return ClusterStatus(
            self.name,
            running=running,
            storage=login.labels.get("iorig.storage", ""),
            image=login.image,
            nodes=[
                Node(name, states.get(name, "unknown") if each.running else "stopped")
                for name, each in containers.items()
                if name.startswith("node")
            ],
            jobs=jobs,
            release=int(login.labels.get("iorig.release") or 0),
            ost_bytes_per_s=guest.ost_bandwidth(self.state_folder),
            link_bytes_per_s=int(login.labels.get("iorig.link-bandwidth") or 0),
        )

    def _ask_slurm(self, containers: dict[str, Container]) -> tuple[dict[str, str], int]:
        """Each node's state, and the number of jobs."""
        script = (
            "sinfo --noheader --Node --format '%N %T' && squeue --noheader --format %i; "
            "SLURM_TIME_FORMAT=%s scontrol --oneliner show nodes"
        )
        answer = self.docker.attempt("exec", containers[LOGIN].id, "sh", "-c", script).stdout
        lines = [line.split() for line in answer.splitlines()]
        states = {each[0]: each[1] for each in lines if len(each) == 2}
        # Until it times out, Slurm gives a restarted node the state that its last slurmd had.
        for name, started in re.findall(r"NodeName=(\S+) .* SlurmdStartTime=(\d+)", answer):
            if name in containers and int(started) < int(containers[name].last_stopped.timestamp()):
                states[name] = "starting"
        return states, sum(len(each) == 1 for each in lines)
