"""Programs that choose a number's unit by its size."""

import pytest

from iorig import registry
from iorig.model.plan import Configuration, Pattern
from iorig.model.program import LaunchOutput

COMMAND = registry.programs()["command"]


def launch(stdout, unit, regex=r"=([\d.]+)"):
    pattern = Pattern(name="x", regex=regex, type="float", unit=unit)
    configuration = Configuration(
        arm="a", command="true", patterns=[pattern], parameters={"metric": "x"}
    )
    return LaunchOutput(configuration=configuration, stdout=stdout)


@pytest.mark.parametrize(
    ("stdout", "unit", "value"),
    [
        ("bw=512KiB/s (524kB/s)", "MiB/s", 0.5),
        ("bw=512MiB/s (537MB/s)", "MiB/s", 512),
        ("bw=10.5GiB/s (11.3GB/s)", "mib/s", 10752),
        ("rate=1.2 GB/s", "MB/s", 1200),
        ("IOPS=12.5k, BW", "IOPS", 12500),
        ("took=250 ms", "s", 0.25),
        ("took=250 steps", "s", 250),
        ("size=3 MiB", "s", 3),
        ("bw=512KiB/s", "", 512),
    ],
)
def test_a_number_is_converted_to_the_stated_unit(stdout, unit, value):
    (reading,) = COMMAND.read(launch(stdout, unit))
    assert reading.values == {"x": pytest.approx(value)}


def test_a_unit_that_the_pattern_spells_out_is_left_alone():
    (reading,) = COMMAND.read(launch("=5 MiB/s", "MB/s", r"=(\d+) MiB/s"))
    assert reading.values == {"x": 5}


@pytest.mark.parametrize(("first", "second"), [("=900KiB/s", "=12MiB/s"), ("=9800,", "=10.1k,")])
def test_mixed_units_are_not_compared_without_a_stated_one(first, second):
    assert "--unit" in COMMAND.misreading(launch(second, ""), launch(first, ""))
    assert not COMMAND.misreading(launch(first, ""), launch(first, ""))
