"""SSH into the guest: its keys, commands as root, and the tunnel to its Docker engine."""

import json
import os
import shlex
import socket
import uuid
from dataclasses import dataclass
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.process import CAPTURED, SHOWN, ToolResult, run_tool
from iorig.system.resources import project_root

_SSH = ("ssh", "-F", "ssh_config")
_MAX_SOCKET_PATH_BYTES = 103  # the limit on macOS; Linux allows four more

# Paths are relative to the guest's folder, whose own name may hold characters that ssh expands.
_CONFIG = """\
Host guest
    HostName 127.0.0.1
    Port {port}
    User root
    IdentityFile login_key
    IdentitiesOnly yes
    IdentityAgent none
    HostKeyAlias guest
    UserKnownHostsFile known_hosts
    StrictHostKeyChecking yes
    BatchMode yes
    ConnectTimeout 20
    ExitOnForwardFailure yes
    StreamLocalBindUnlink yes
    LogLevel ERROR
"""


def script_path(name: str) -> Path:
    return project_root() / "slurm-testbed" / "lustre" / name


def last_lines(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-15:])


@dataclass(frozen=True)
class Shell:
    folder: Path

    @property
    def _docker_socket(self) -> Path:
        return self.folder / "docker.sock"

    def check_socket_path(self) -> None:
        if len(os.fsencode(self._docker_socket)) > _MAX_SOCKET_PATH_BYTES:
            raise InputError(
                f"{self._docker_socket} is too long a path for a socket. "
                "Give the cluster a shorter name, or set XDG_STATE_HOME to a shorter path."
            )

    def write_keys(self, seed: Path) -> None:
        """Makes both sides' keys, and the cloud-init seed that hands them to the guest."""
        _, login_public = self._new_key("login_key")
        host_private, host_public = self._new_key("host_key")
        (self.folder / "known_hosts").write_text(f"guest {host_public}\n")
        config = {
            "disable_root": False,
            "ssh_pwauth": False,
            "users": [{"name": "root", "ssh_authorized_keys": [login_public]}],
            "ssh_keys": {"ed25519_private": host_private, "ed25519_public": host_public},
        }
        identity = {"instance-id": str(uuid.uuid4()), "local-hostname": "lustre"}
        seed.mkdir(exist_ok=True)
        (seed / "user-data").write_text(f"#cloud-config\n{json.dumps(config)}\n")
        (seed / "meta-data").write_text(json.dumps(identity))

    def write_config(self, port: int) -> None:
        (self.folder / "ssh_config").write_text(_CONFIG.format(port=port))

    def answers(self) -> bool:
        return self._ssh("true").returncode == 0

    def run(self, *command: str, purpose: str) -> str:
        """The output of a command. `purpose` completes the error message: "... failed"."""
        return _output(self._ssh(shlex.join(command)), purpose)

    def run_script(self, name: str, *arguments: str, purpose: str, show: bool = False) -> None:
        """Runs a script of slurm-testbed/lustre; with `show`, its output is our progress."""
        command = shlex.join(["bash", "-c", script_path(name).read_text(), name, *arguments])
        _output(self._ssh(command, show=show), purpose)

    def forward_docker(self) -> Path:
        """A socket that leads to the guest's Docker engine. The tunnel ends with the guest."""
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(self._docker_socket)) == 0:
                return self._docker_socket
        log = self.folder / "tunnel.log"
        # The tunnel outlives us, so it must hold none of our pipes.
        with log.open("w") as output:
            tunnel = run_tool(
                [*_SSH, "-fN", "-L", f"./{self._docker_socket.name}:/run/docker.sock", "guest"],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                new_session=True,
            )
        if tunnel.returncode:
            raise InputError(
                f"the guest does not answer: {log.read_text().strip()}\n"
                "Try again, or run `iorig testbed down` to remove it."
            )
        return self._docker_socket

    def _ssh(self, command: str, *, show: bool = False) -> ToolResult:
        return run_tool(
            [*_SSH, "guest", command], cwd=self.folder, stdout=SHOWN if show else CAPTURED
        )

    def _new_key(self, name: str) -> tuple[str, str]:
        private = self.folder / name
        private.unlink(missing_ok=True)
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "iorig", "-f", str(private)]
        run_tool(keygen, check=True)
        return private.read_text(), private.with_suffix(".pub").read_text().strip()


def _output(done: ToolResult, purpose: str) -> str:
    if done.returncode:
        raise InputError(f"{purpose} failed in the guest:\n{last_lines(done.stderr)}")
    return done.stdout
