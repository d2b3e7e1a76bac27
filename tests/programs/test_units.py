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
        ("max=1.5 GiB/sec", "MiB/s", 1536),
        ("max=1.5 GiB/s", "MiB/sec", 1536),
        ("rate=800 Mbits/sec", "Gb/s", 0.8),
        ("rate=800 Mb/s", "mb/s", 100),
        ("rate=2 GBps", "MB/s", 2000),
        ("took=2 h", "min", 120),
        ("took=1.5 minutes", "s", 90),
        ("avg=5 min=3", "s", 5),
        ("IOPS=12.5k, BW", "kIOPS", 12.5),
        ("rate=1.5M, sent", "msgs/s", 1.5e6),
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


def test_mixed_units_are_not_compared_in_one_that_is_unknown():
    assert "--unit" in COMMAND.misreading(launch("=2 GB/s", "speed"), launch("=900 MB/s", "speed"))
    assert not COMMAND.misreading(launch("=2 GB/s", "MB/s"), launch("=900 MB/s", "MB/s"))


@pytest.mark.parametrize(
    ("stdout", "regex", "whole"),
    [
        ("t=1,234.5", r"t=([\d.]+)", "1,234.5"),
        ("copied, 1,5 GB/s", r"([\d.]+) GB/s", "1,5"),
        ("t=1.5e-03", r"t=([\d.]+)", "1.5e-03"),
        ("1.5e-03 s", r"([\d.]+) s", "1.5e-03"),
        ("bw=1.9GiB/s", r"bw=(\d+)", "1.9"),
        ("1:02.50elapsed", r"([\d.]+)elapsed", "1:02.50"),
    ],
)
def test_a_part_of_a_number_is_not_judged(stdout, regex, whole):
    assert f"from {whole}." in COMMAND.misreading(launch(stdout, "", regex), None)
    assert [each.values for each in COMMAND.read(launch(stdout, "", regex))] == [{}]


@pytest.mark.parametrize(
    ("stdout", "regex"),
    [("4,12,7", r",(\d+),"), ("t=12.\n3", r"t=(\d+)"), ("0: 12, 7", r"(\d+),")],
)
def test_a_separator_is_no_part_of_a_number(stdout, regex):
    assert not COMMAND.misreading(launch(stdout, "", regex), None)
