"""Brings a cluster up, from nothing or from whatever state it is in."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.resources import project_root
from iorig.tools.testbed import apptainer, guest, storage
from iorig.tools.testbed.base_image import BOOTSTRAP, Base, find_base
from iorig.tools.testbed.cluster import APPTAINER, LOGIN, MAX_NODES, Cluster, ClusterStatus, Node
from iorig.tools.testbed.docker import Docker, tell
from iorig.tools.testbed.image import node_image, sources_digest

_ORDINARY_USER = (1000, 1000)
_WORKING_STATES = ("idle", "mixed", "allocated", "completing")
_LIMIT_LINK = "/opt/iorig/slurm-testbed/node/limit-link.sh"
_START_TIMEOUT_S = 180
_EMULATED_START_TIMEOUT_S = 1200


@dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    """What is None stays as a cluster that exists has it, or else takes its default."""

    nodes: int | None = None
    cpus: int | None = None
    storage: str | None = None
    release: int | None = None
    base_image: str = ""
    osts: int | None = None
    guest_image: Path | None = None
    ost_bytes_per_s: int | None = None
    link_bytes_per_s: int | None = None
    apptainer: bool | None = None


def bring_up(cluster: Cluster, options: ClusterOptions) -> ClusterStatus:
    if cluster.has_guest and not cluster.docker.host:
        # It may hold a cluster, which only its own engine can tell.
        guest.start(cluster.state_folder, MAX_NODES + 1, options.osts, options.guest_image)
        cluster = Cluster(cluster.name)
    before = cluster.status()
    labels = cluster.containers()[LOGIN].labels if before.image else {}
    nodes = options.nodes or len(before.nodes) or 4
    cpus = str(options.cpus or labels.get("iorig.cpus", 4))
    choice = _storage_choice(cluster, options, before)
    had_apptainer = cluster.has_apptainer()
    wanted = had_apptainer if options.apptainer is None else options.apptainer
    program = apptainer.conda_apptainer() if wanted else None
    base = _base(options, before, labels)
    image = node_image(base)
    link = before.link_bytes_per_s if options.link_bytes_per_s is None else options.link_bytes_per_s
    was = (before.image, labels.get("iorig.cpus"), had_apptainer, before.link_bytes_per_s)
    replace = bool(before.image) and was != (image, cpus, wanted, link)
    if replace or nodes < len(before.nodes):
        _refuse_during_jobs(before, "replace or remove nodes")
    if options.ost_bytes_per_s not in (None, before.ost_bytes_per_s):
        _refuse_during_jobs(before, "change the OSTs' bandwidth")

    owner = (os.getuid(), os.getgid()) if os.getuid() else _ORDINARY_USER
    scratch = _prepare_storage(cluster, choice, nodes, owner, options)
    # The guest, if one was just started, has an engine of its own.
    cluster = Cluster(cluster.name)
    if not cluster.docker.has_image(image):
        guest.copy_image(cluster.state_folder, image, cluster.docker)
        tell("Starting the nodes")
    settings = {
        "IORIG_NODE_IMAGE": image,
        "IORIG_BASE_IMAGE": base.image,
        "IORIG_RELEASE": str(base.release),
        "IORIG_SOURCES": sources_digest(),
        "IORIG_STORAGE": choice,
        "IORIG_CPUS": cpus,
        "IORIG_LINK_BANDWIDTH": str(link or ""),
        "IORIG_UID": str(owner[0]),
        "IORIG_GID": str(owner[1]),
        "IORIG_SECCOMP": str(apptainer.seccomp_profile()),
        # Services are started by name, so this only lets `down` see all of them.
        "COMPOSE_PROFILES": APPTAINER,
    }

    def compose(node: int, *arguments: str) -> None:
        variables = {**settings, **scratch.variables_for(node)}
        cluster.docker.compose(cluster.project, compose_files(variables), variables, *arguments)

    if replace:
        compose(0, "down", "--remove-orphans")
    up = ("up", "--detach", "--no-build", "--no-recreate")
    login, worker = (f"{APPTAINER}-" * wanted + role for role in (LOGIN, "worker"))
    if scratch.differs_by_node:
        # Replicas share one definition, so each is created while it names that node's mount.
        compose(0, *up, "controller", login)
        for count in range(1 if replace else len(before.nodes) + 1, nodes):
            compose(count, *up, "--scale", f"{worker}={count}", worker)
    compose(nodes, *up, "--scale", f"{worker}={nodes}", "controller", login, worker)

    slow = bool(scratch.variables.get("IORIG_EMULATED"))
    status = _wait_for_nodes(cluster, _EMULATED_START_TIMEOUT_S if slow else _START_TIMEOUT_S)
    if link and not replace and not before.running:
        _limit_links_again(cluster, before.nodes[:nodes])
    if program:
        apptainer.install(program, cluster)
    if nodes < len(before.nodes) and not replace:
        gone = f"NodeName=node[{nodes + 1}-{len(before.nodes)}]"
        cluster.docker.run("exec", cluster.running_container(LOGIN).id, "scontrol", "delete", gone)
    return status


def compose_files(variables: dict[str, str]) -> list[Path]:
    folder = project_root() / "slurm-testbed"
    wanted = {
        "compose.yaml": True,
        "compose.lustre.yaml": variables.get("IORIG_FILESYSTEM") == storage.LUSTRE,
        "compose.links.yaml": bool(variables.get("IORIG_LINK_BANDWIDTH")),
    }
    return [folder / name for name in wanted if wanted[name]]


def _limit_links_again(cluster: Cluster, workers: list[Node]) -> None:
    """A restarted controller or login node may have swapped addresses with a worker."""
    containers = cluster.containers()
    for node in workers:
        # One that was stopped looks the addresses up as it starts.
        if node.state != "stopped":
            cluster.docker.run("exec", containers[node.name].id, "bash", _LIMIT_LINK)


def _base(options: ClusterOptions, before: ClusterStatus, labels: dict[str, str]) -> Base:
    if options.base_image not in ("", BOOTSTRAP):
        return find_base(options.base_image, options.release)
    in_use = labels.get("iorig.base", "")
    stays = not options.base_image and options.release in (None, before.release)
    if stays and in_use and Docker().has_image(in_use):
        return find_base(in_use)
    return find_base(options.base_image, options.release or before.release)


def _refuse_during_jobs(status: ClusterStatus, change: str) -> None:
    if status.jobs:
        raise InputError(
            f"this would {change} while Slurm holds {status.jobs} job(s). Wait for "
            "them, or cancel them: iorig testbed exec -- scancel --me"
        )


def _storage_choice(cluster: Cluster, options: ClusterOptions, before: ClusterStatus) -> str:
    in_use = storage.LUSTRE if cluster.has_guest else before.storage
    if options.storage is None:
        choice = in_use or storage.VOLUME
    else:
        choice = storage.canonical(options.storage)
    if in_use not in ("", choice):
        raise InputError(
            f"the cluster {before.name!r} already uses the storage {in_use}. Take it down "
            "first (iorig testbed down), or start a second one under another --name."
        )
    if choice != storage.LUSTRE and any(
        (options.guest_image, options.osts, options.ost_bytes_per_s)
    ):
        raise InputError(
            "--guest-image, --osts and --ost-bandwidth have no use without --storage lustre. "
            "Add that."
        )
    return choice


def _prepare_storage(
    cluster: Cluster, choice: str, nodes: int, owner: tuple[int, int], options: ClusterOptions
) -> storage.Storage:
    if choice == storage.VOLUME:
        return storage.Storage()
    cluster.state_folder.mkdir(parents=True, exist_ok=True)
    if choice != storage.LUSTRE:
        return storage.on_host(Path(choice), cluster.project, owner, cluster.state_folder)
    machine = guest.start(
        cluster.state_folder, nodes + 1, options.osts, options.guest_image, options.ost_bytes_per_s
    )
    return storage.in_guest(emulated=machine.emulated)


def _wait_for_nodes(cluster: Cluster, timeout_s: float) -> ClusterStatus:
    deadline = time.monotonic() + timeout_s
    while True:
        status = cluster.status()
        waiting = [node for node in status.nodes if node.state not in _WORKING_STATES]
        if status.running and not waiting:
            return status
        if not status.running or any(node.state == "stopped" for node in waiting):
            stopped = next(name for name, each in cluster.containers().items() if not each.running)
            raise _failure(cluster, stopped, "stopped while starting")
        if time.monotonic() > deadline:
            node = waiting[0]
            raise _failure(cluster, node.name, f"is still {node.state} after {timeout_s:.0f} s")
        time.sleep(0.3)


def _failure(cluster: Cluster, node: str, what: str) -> InputError:
    log = cluster.docker.attempt("logs", "--tail", "10", cluster.containers()[node].id)
    return InputError(
        f"{node} {what}. Its log ends with:\n{(log.stdout + log.stderr).strip()}\n"
        "`iorig testbed down` removes what was started."
    )
