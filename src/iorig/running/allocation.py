"""Describes the nodes on which a worker finds itself."""

import re
import secrets
import socket
from pathlib import Path

import psutil

from iorig.model.files import timestamp
from iorig.model.manifest import Stack
from iorig.model.outcome import Allocation
from iorig.running.cleanup import data_folder_name
from iorig.system.environment import Environment
from iorig.system.mounts import mount_of


def describe_this_machine(stack: Stack, environment: Environment, *, keep: bool) -> Allocation:
    """An allocation of this one node. A scheduler amends it with what it knows."""
    identity = secrets.token_hex(6)
    cpu_model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Allocation(
        id=identity,
        started=timestamp(),
        host=socket.gethostname(),
        nodes=[socket.gethostname()],
        cpus_per_node=len(psutil.Process().cpu_affinity()),
        shared_host=environment.get("IORIG_SHARED_HOST") == "1",
        memory_bytes=psutil.virtual_memory().total,
        cpu_model=cpu_model[1] if cpu_model else "",
        filesystem=mount_of(Path(stack.scratch))[0],
        emulated=environment.get("IORIG_EMULATED") == "1",
        data_root=str(Path(stack.scratch, data_folder_name(identity))),
        keep=keep,
    )
