"""One QEMU virtual machine, with everything that it needs in one folder."""

import os
import shutil
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import psutil

from iorig.model.errors import InputError
from iorig.system.process import run_tool
from iorig.system.units import GIB
from iorig.tools.testbed.guest import monitor
from iorig.tools.testbed.guest.shell import Shell, last_lines

PARCEL = "parcel"
"""The disk that the host writes and the guest reads."""

_QEMU = "qemu-system-x86_64"
# x86-64-v2. With more on offer, libc and the kernel choose instructions that are slow to emulate.
_EMULATED_CPU = "qemu64,ssse3=on,sse4.1=on,sse4.2=on,popcnt=on,svm=off"
_MEMORY_MIB = 6144
_MAX_CPUS = 4
_SYSTEM_DISK_BYTES = 32 * GIB
_TARGET_BYTES = 4 * GIB
_KVM_PATIENCE_S = 600
_EMULATED_PATIENCE_S = 1800


class Disks(msgspec.Struct, frozen=True):
    image: str
    targets: list[str]

    @property
    def osts(self) -> list[str]:
        return [target for target in self.targets if target.startswith("ost")]


class _ImageInfo(msgspec.Struct, rename="kebab"):
    format: str
    virtual_size: int


def device_of(disk: str) -> str:
    """Its name in the guest."""
    return f"/dev/disk/by-id/virtio-{disk}"


def missing_programs() -> list[str]:
    return [name for name in (_QEMU, "qemu-img", "ssh", "ssh-keygen") if not shutil.which(name)]


def has_kvm() -> bool:
    """Some virtual machines offer a /dev/kvm with no hardware behind it, too slow to boot on."""
    in_hardware = any(Path("/sys/module", name).exists() for name in ("kvm_intel", "kvm_amd"))
    return in_hardware and os.access("/dev/kvm", os.R_OK | os.W_OK)


@dataclass(frozen=True)
class Machine:
    folder: Path

    @property
    def shell(self) -> Shell:
        return Shell(self.folder)

    @property
    def monitor_socket(self) -> Path:
        return self.folder / "qmp.sock"

    @property
    def parcel(self) -> Path:
        return self.folder / f"{PARCEL}.raw"

    def empty_parcel(self) -> None:
        with self.parcel.open("wb") as disk:
            disk.truncate(_SYSTEM_DISK_BYTES)

    def exists(self) -> bool:
        return (self.folder / "disks.json").exists()

    def disks(self) -> Disks:
        return msgspec.json.decode((self.folder / "disks.json").read_bytes(), type=Disks)

    def create(self, image: Path, targets: list[str]) -> None:
        """Makes sparse disks. The system disk is an overlay, so the image is never written."""
        image = image.resolve()
        info = msgspec.json.decode(
            _run("qemu-img", "info", "--output=json", image), type=_ImageInfo
        )
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        size = str(max(info.virtual_size, _SYSTEM_DISK_BYTES))
        overlay = self.folder / "system.qcow2"
        _run("qemu-img", "create", "-f", "qcow2", "-F", info.format, "-b", image, overlay, size)
        for target in targets:
            with (self.folder / f"{target}.raw").open("wb") as disk:
                disk.truncate(_TARGET_BYTES)
        self.shell.write_keys(self.folder / "seed")
        (self.folder / "disks.json").write_bytes(msgspec.json.encode(Disks(str(image), targets)))

    def boot(self, *, internet: bool) -> None:
        """Starts QEMU as a daemon. Without `internet` the guest reaches no host, not even ours."""
        self.empty_parcel()
        port = _free_port()
        self.shell.write_config(port)
        restrict = "off" if internet else "on"
        options = [
            ("-machine", "q35"),
            ("-accel", "kvm" if has_kvm() else "tcg"),
            ("-cpu", "host" if has_kvm() else _EMULATED_CPU),
            ("-smp", str(min(os.cpu_count() or 1, _MAX_CPUS))),
            ("-m", str(_MEMORY_MIB)),
            ("-display", "none"),
            ("-vga", "std"),
            ("-serial", f"file:{self.folder / 'console.log'}"),
            ("-pidfile", str(self.folder / "qemu.pid")),
            ("-chardev", f"socket,id=qmp,path={_escaped(self.monitor_socket)},server=on,wait=off"),
            ("-mon", "qmp,mode=control"),
            # With -no-reboot, an image that cannot boot ends QEMU instead of leaving it waiting.
            ("-boot", "strict=on,reboot-timeout=0"),
            # Names cloud-init's data source, so that it probes no cloud's metadata address.
            ("-smbios", "type=1,serial=ds=nocloud"),
            ("-netdev", f"user,id=net,restrict={restrict},hostfwd=tcp:127.0.0.1:{port}-:22"),
            ("-device", "virtio-net-pci,netdev=net,romfile="),
            ("-device", "virtio-rng-pci"),
            *self._disk_options(),
        ]
        words = [word for option in options for word in option]
        _run(_QEMU, "-nodefaults", "-no-reboot", "-daemonize", *words)

    def await_login(self) -> None:
        deadline = time.monotonic() + self._patience()
        while not self.shell.answers():
            if not self.is_running():
                raise self._boot_error("stopped while booting. It must boot by BIOS")
            if time.monotonic() > deadline:
                raise self._boot_error(
                    f"allowed no login in {self._patience()} s. It must run cloud-init and sshd"
                )
            time.sleep(2)

    def throttle(self, disk: str, bytes_per_s: int) -> None:
        """Limits that one disk's reads and writes, taken together. 0 lifts the limit."""
        unlimited = dict.fromkeys(("bps_rd", "bps_wr", "iops", "iops_rd", "iops_wr"), 0)
        monitor.ask(
            self.monitor_socket, "block_set_io_throttle", device=disk, bps=bytes_per_s, **unlimited
        )

    def save_as(self, image: Path) -> None:
        """Shuts the guest down, and writes its system disk as an image that stands alone."""
        process = self._process()
        # The next boot must make keys of its own, and inherit none.
        forget = "cloud-init clean --logs && rm -f /root/.ssh/authorized_keys /etc/ssh/ssh_host_*"
        later = "systemd-run --on-active=1 --timer-property=AccuracySec=1s systemctl poweroff"
        self.shell.run("sh", "-c", f"{forget} && {later}", purpose="shutting down")
        if process and not _ends_within(process, self._patience()):
            raise self._boot_error("did not shut down")
        _run("qemu-img", "convert", "-O", "qcow2", self.folder / "system.qcow2", image)

    def is_running(self) -> bool:
        return self._process() is not None

    def is_emulated(self) -> bool:
        process = self._process()
        return process is not None and "tcg" in process.cmdline()

    def kill(self) -> None:
        if process := self._process():
            with suppress(psutil.NoSuchProcess):
                process.kill()
            _ends_within(process, 60)

    def _process(self) -> psutil.Process | None:
        """Our QEMU, and not a stranger that has since been given its process id."""
        pid_file = self.folder / "qemu.pid"
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int(pid_file.read_text()))
            if str(pid_file) in process.cmdline():
                return process
        return None

    def _patience(self) -> int:
        return _EMULATED_PATIENCE_S if self.is_emulated() else _KVM_PATIENCE_S

    def _disk_options(self) -> list[tuple[str, str]]:
        folder = _escaped(self.folder)
        sparse = "discard=unmap,detect-zeroes=unmap"
        drives = {
            "system": f"file.filename={folder}/system.qcow2,format=qcow2,{sparse}",
            "seed": f"driver=vvfat,dir={folder}/seed,label=CIDATA,read-only=on",
        }
        for target in self.disks().targets:
            drives[target] = f"file.filename={folder}/{target}.raw,format=raw,{sparse}"
        drives[PARCEL] = f"file.filename={_escaped(self.parcel)},format=raw,read-only=on"
        options = []
        for name, drive in drives.items():
            boots = ",bootindex=0" if name == "system" else ""
            options.append(("-drive", f"if=none,id={name},{drive}"))
            options.append(("-device", f"virtio-blk-pci,drive={name},serial={name}{boots}"))
        return options

    def _boot_error(self, problem: str) -> InputError:
        console = last_lines((self.folder / "console.log").read_text(errors="replace"))
        return InputError(
            f"the guest from {self.disks().image} {problem}; docs/how-to/lustre.md says "
            f"what an image needs. Its console ends:\n{console or '(nothing)'}"
        )


def _escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def _ends_within(process: psutil.Process, seconds: float) -> bool:
    """Counts a zombie as ended: in a container, nothing may ever reap a daemon."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
    return True


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _run(*command: str | Path) -> str:
    return run_tool(command, check=True).stdout
