"""The limit on the OSTs, on a real QEMU whose disk holds no system."""

import pytest

from iorig.model.errors import InputError
from iorig.system.lustre import ost_bandwidth_limit
from iorig.system.units import MIB
from iorig.tools.testbed import guest
from iorig.tools.testbed.guest import bandwidth, monitor
from iorig.tools.testbed.guest.machine import Machine
from iorig.tools.testbed.rates import parse_rate

# cli; hlt; and the signature that has the BIOS run them.
HALTING_BOOT_SECTOR = b"\xfa\xf4".ljust(510, b"\0") + b"\x55\xaa"


@pytest.fixture
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("g") / "a,b"
    image = folder.with_name("image")
    image.write_bytes(HALTING_BOOT_SECTOR)
    machine = Machine(folder / "guest")
    machine.create(image, ["mdt0", "ost0", "ost1"])
    machine.boot(internet=False)
    yield machine
    guest.stop(folder)


def limits(machine):
    disks = monitor.ask(machine.monitor_socket, "query-block")
    return {
        each["device"]: (each["inserted"]["bps"], each["inserted"]["group"])
        for each in disks
        if each["inserted"]["bps"]
    }


def test_each_ost_has_a_limit_of_its_own_until_it_is_lifted(machine):
    bandwidth.limit(machine, 8 * MIB)
    assert limits(machine) == {"ost0": (8 * MIB, "ost0"), "ost1": (8 * MIB, "ost1")}
    assert guest.ost_bandwidth(machine.folder.parent) == 8 * MIB
    bandwidth.limit(machine, 0)
    assert limits(machine) == {}
    assert guest.ost_bandwidth(machine.folder.parent) == 0


def test_a_limit_that_qemu_did_not_take_is_not_remembered(machine):
    with pytest.raises(InputError, match="QEMU refused"):
        bandwidth.limit(machine, parse_rate("--ost-bandwidth", "1000p"))
    machine.kill()
    with pytest.raises(InputError, match="does not answer"):
        bandwidth.limit(machine, MIB)
    assert bandwidth.current(machine) == 0


def test_a_node_reads_the_limit_from_the_file_that_it_is_given(tmp_path):
    environment = {"IORIG_OST_BANDWIDTH_FILE": str(tmp_path / "limit")}
    assert ost_bandwidth_limit({}) == ost_bandwidth_limit(environment) == 0
    (tmp_path / "limit").write_text("65536\n")
    assert ost_bandwidth_limit(environment) == 65536
