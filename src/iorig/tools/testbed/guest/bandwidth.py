"""The limit on each OST's bandwidth, which QEMU enforces on its disk."""

from iorig.model.errors import InputError
from iorig.system.units import KIB, parse_size, short_size
from iorig.tools.testbed.guest.machine import Machine

# Anything less is a forgotten suffix, and would have Lustre's requests time out.
_LEAST_BYTES_PER_S = 64 * KIB
_FILE = "ost-bandwidth"


def parse(text: str) -> int:
    """Bytes per second, or 0 for no limit."""
    rate = parse_size(text)
    if rate is None or 0 < rate < _LEAST_BYTES_PER_S:
        raise InputError(
            f"--ost-bandwidth takes a size per second from {short_size(_LEAST_BYTES_PER_S)} up, "
            f"such as 8m, or 0 for no limit. {text!r} is neither."
        )
    return rate


def current(machine: Machine) -> int:
    file = machine.folder / _FILE
    return int(file.read_text()) if file.exists() else 0


def limit(machine: Machine, bytes_per_s: int) -> None:
    """Takes effect at once, and is remembered for the guest's next boot."""
    for ost in machine.disks().osts:
        machine.throttle(ost, bytes_per_s)
    (machine.folder / _FILE).write_text(str(bytes_per_s))


def tell_guest(machine: Machine, tools: str) -> None:
    """Leaves the figure where the nodes find it, for a run's manifest."""
    rate = current(machine)
    # The servers' cache would answer reads at any speed.
    cached = str(int(not rate))
    script = (
        'echo "$1" >"$2" && lctl set_param "osd-ldiskfs.*-OST*.read_cache_enable=$3" '
        '"osd-ldiskfs.*-OST*.writethrough_cache_enable=$3"'
    )
    arguments = (str(rate), f"{tools}/{_FILE}", cached)
    machine.shell.run("sh", "-c", script, "sh", *arguments, purpose="setting the OSTs' caches")
