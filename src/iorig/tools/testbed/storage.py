"""What the nodes see at /scratch: a Docker volume, Lustre in a guest, or a folder of the host."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.lustre import is_lustre
from iorig.system.paths import typed_path
from iorig.system.process import SHOWN, run_tool
from iorig.system.resources import project_root

VOLUME = "volume"
LUSTRE = "lustre"


@dataclass(frozen=True)
class Storage:
    source: str = ""
    """What a node binds, with {node} for its number where each has a mount of its own."""
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def differs_by_node(self) -> bool:
        return self.source == _GUEST_CLIENT

    def variables_for(self, node: int) -> dict[str, str]:
        """Node 0 is the controller and the login node."""
        source = self.source.format(node=node) if self.differs_by_node else self.source
        return {**self.variables, "IORIG_SCRATCH": source}


_GUEST_CLIENT = "/mnt/client/{node}"


def canonical(choice: str) -> str:
    """`volume`, `lustre` or an absolute path."""
    if choice.lower() in (VOLUME, LUSTRE):
        return choice.lower()
    path = typed_path(choice).resolve()
    if not choice or not path.is_dir():
        raise InputError(
            f"--storage takes {VOLUME}, {LUSTRE} or an existing folder, and {choice!r} is none."
        )
    if ":" in str(path):
        raise InputError(
            f"Compose cannot bind {path}, as the path holds a colon. Choose another folder."
        )
    return str(path)


def in_guest(*, emulated: bool) -> Storage:
    slow = {"IORIG_EMULATED": "1", "IORIG_HEALTH_INTERVAL": "10m"} if emulated else {}
    return Storage(_GUEST_CLIENT, {"IORIG_FILESYSTEM": LUSTRE, **slow})


def on_host(path: Path, project: str, owner: tuple[int, int], state: Path) -> Storage:
    """The nodes get a folder of their own in `path`, and so see none of the user's files."""
    folder = path / project
    try:
        folder.mkdir(exist_ok=True)
        if os.geteuid() == 0:
            os.chown(folder, *owner)
    except OSError as error:
        raise InputError(
            f"cannot make {folder}: {error.strerror}. Give --storage a folder you may write to."
        ) from error
    if not is_lustre(folder):
        return Storage(str(folder))
    tools = state / "lustre-tools"
    script = project_root() / "slurm-testbed" / "lustre" / "export-lfs.sh"
    if not tools.is_dir() and run_tool([script, tools], stderr=SHOWN).returncode:
        raise InputError(f"{path} is Lustre, but its `lfs` could not be copied for the nodes.")
    return Storage(str(folder), {"IORIG_FILESYSTEM": LUSTRE, "IORIG_LUSTRE_TOOLS": str(tools)})


def release(choice: str, project: str) -> Path | None:
    """Removes the nodes' folder on the host, or returns it if it still holds files."""
    if choice in (VOLUME, LUSTRE):
        return None
    folder = Path(choice) / project
    with suppress(OSError):
        folder.rmdir()
    return folder if folder.exists() else None
