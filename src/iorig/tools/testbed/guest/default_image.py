"""The default guest: Rocky Linux 8.10 with the vendor's Lustre packages, made once and cached."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from iorig.tools.testbed.guest.download import fetch
from iorig.tools.testbed.guest.machine import Machine
from iorig.tools.testbed.guest.shell import script_path

BASE_URL = (
    "https://dl.rockylinux.org/pub/rocky/8/images/x86_64/"
    "Rocky-8-GenericCloud-Base-8.10-20240528.0.x86_64.qcow2"
)
BASE_SHA256 = "e56066c58606191e96184de9a9183a3af33c59bcbd8740d8b10ca054a7a89c14"
INSTALLER = "install-el8.sh"


def obtain() -> Path:
    """The image is named after what goes into it, so that a change of either makes a new one."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "iorig" / "guest"
    inputs = hashlib.sha256(BASE_SHA256.encode() + script_path(INSTALLER).read_bytes())
    image = cache / f"lustre-el8-{inputs.hexdigest()[:12]}.qcow2"
    with _sole_use(cache):
        if not image.exists():
            _install(fetch(BASE_URL, BASE_SHA256, cache), image)
    return image


def _install(base: Path, image: Path) -> None:
    machine = Machine(image.with_name("installing").resolve())
    machine.kill()  # one that an interrupted installation left running
    print(f"Installing Lustre and Docker in {image}; this happens once", file=sys.stderr)
    try:
        machine.create(base, targets=[])
        machine.boot(internet=True)
        machine.await_login()
        machine.shell.run_script(INSTALLER, purpose="installing Lustre and Docker", show=True)
        machine.save_as(machine.folder / image.name)
        (machine.folder / image.name).replace(image)
    finally:
        machine.kill()
        shutil.rmtree(machine.folder, ignore_errors=True)


@contextmanager
def _sole_use(cache: Path) -> Iterator[None]:
    """Two clusters that start at once share one download and one installation."""
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(
                f"Waiting for another iorig, which is making the guest image in {cache}",
                file=sys.stderr,
            )
            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield
