"""The limit on each OST's bandwidth, which QEMU enforces on its disk."""

from iorig.tools.testbed.guest.machine import Machine

_FILE = "ost-bandwidth"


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
