"""The QEMU guest that holds Lustre and the Docker engine for `--storage lustre`."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from iorig.model.errors import InputError
from iorig.tools.testbed.docker import Docker
from iorig.tools.testbed.guest import bandwidth, default_image, transfer
from iorig.tools.testbed.guest.machine import Machine, device_of, has_kvm, missing_programs
from iorig.tools.testbed.guest.shell import Shell

__all__ = [
    "TOOLS",
    "Guest",
    "copy_image",
    "has_kvm",
    "missing_programs",
    "ost_bandwidth",
    "running",
    "start",
    "stop",
]

TOOLS = "/opt/lustre-tools"
"""Where, in the guest, `bin/lfs` and `bin/lctl` are kept for the nodes."""

OST_COUNTS = range(4, 9)


@dataclass(frozen=True)
class Guest:
    shell: Shell
    docker_host: str
    emulated: bool


def start(
    folder: Path,
    clients: int,
    osts: int | None,
    image: Path | None,
    ost_bytes_per_s: int | None = None,
) -> Guest:
    """Boots the guest kept in the folder, or a new one, and mounts /mnt/client/0, 1...

    What is None stays as that guest has it, or else is eight OSTs, the default image and no limit.
    """
    if osts is not None and osts not in OST_COUNTS:
        raise InputError(f"--osts must be from {OST_COUNTS[0]} to {OST_COUNTS[-1]}, not {osts}.")
    machine = _machine(folder)
    is_new = not machine.exists()
    if is_new:
        _check_host(machine, image)
    else:
        _check_unchanged(machine, osts, image)
    try:
        if is_new:
            targets = ["mdt0", *(f"ost{index}" for index in range(osts or OST_COUNTS[-1]))]
            machine.create(image or default_image.obtain(), targets)
        return _bring_up(machine, clients, ost_bytes_per_s)
    except BaseException:
        # An older guest may hold results that have not reached the host yet.
        if is_new:
            stop(folder)
        raise


def running(folder: Path) -> Guest | None:
    machine = _machine(folder)
    return _connect(machine) if machine.is_running() else None


def copy_image(folder: Path, name: str, engine: Docker) -> None:
    """From the user's own engine to the guest's."""
    print(f"Copying {name} into the guest", file=sys.stderr)
    transfer.copy_image(name, _machine(folder), engine)


def ost_bandwidth(folder: Path) -> int:
    """The limit on each OST in bytes per second, or 0 for none."""
    return bandwidth.current(_machine(folder))


def stop(folder: Path) -> None:
    """Ends the guest and removes its disks. Only the cache of images stays."""
    machine = _machine(folder)
    machine.kill()
    if machine.folder.exists():
        shutil.rmtree(machine.folder)


def _machine(folder: Path) -> Machine:
    return Machine(folder.resolve() / "guest")


def _check_host(machine: Machine, image: Path | None) -> None:
    if image and not image.is_file():
        raise InputError(f"--guest-image {image} is not a file. Name a qcow2 or raw disk image.")
    if missing := missing_programs():
        raise InputError(
            f"--storage lustre needs {', '.join(missing)}. Install QEMU and OpenSSH; on Debian: "
            "apt-get install qemu-system-x86 qemu-utils openssh-client"
        )
    machine.shell.check_socket_path()
    if not has_kvm():
        print(
            "warning: KVM is not available, so the guest will be emulated: everything takes far "
            "longer, and rows are flagged 'emulated'. KVM needs an x86_64 Linux host with hardware "
            "virtualisation, and write access to /dev/kvm, which the group kvm usually has.",
            file=sys.stderr,
        )


def _check_unchanged(machine: Machine, osts: int | None, image: Path | None) -> None:
    disks = machine.disks()
    if osts not in (None, len(disks.osts)) or (image and str(image.resolve()) != disks.image):
        raise InputError(
            f"this cluster's guest was made from {disks.image} with {len(disks.osts)} OSTs. "
            "Run `iorig testbed down` before changing either."
        )


def _bring_up(machine: Machine, clients: int, ost_bytes_per_s: int | None) -> Guest:
    disks = machine.disks()
    if not machine.is_running():
        print(f"Booting {disks.image}", file=sys.stderr)
        machine.boot(internet=False)
    machine.await_login()
    if machine.is_emulated():
        # QEMU keeps translated code by address, so each process would have its libraries
        # translated anew.
        fixed = "echo 0 >/proc/sys/kernel/randomize_va_space"
        machine.shell.run("sh", "-c", fixed, purpose="fixing the addresses of libraries")
    machine.shell.run_script("check-guest.sh", purpose=f"using {disks.image} as the guest")
    print(
        f"Bringing up Lustre with {len(disks.osts)} OSTs and {clients} clients",
        file=sys.stderr,
    )
    devices = [device_of(target) for target in disks.targets]
    machine.shell.run_script(
        "bring-up.sh", "up", str(clients), *devices, purpose="bringing Lustre up"
    )
    machine.shell.run_script("export-lfs.sh", TOOLS, purpose="exporting lfs")
    # Only now, so that formatting goes at full speed.
    rate = bandwidth.current(machine) if ost_bytes_per_s is None else ost_bytes_per_s
    if rate or bandwidth.current(machine):
        bandwidth.limit(machine, rate)
        bandwidth.tell_guest(machine, TOOLS)
    machine.shell.run("systemctl", "start", "docker", purpose="starting Docker")
    return _connect(machine)


def _connect(machine: Machine) -> Guest:
    socket = machine.shell.forward_docker()
    return Guest(machine.shell, f"unix://{socket}", machine.is_emulated())
