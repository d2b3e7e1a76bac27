"""A recipe or a site may spell a size in every way that --set takes."""

import pytest
from recipe_files import planned, write_site, write_study

from iorig.model.errors import InputError
from iorig.system.units import parse_size

SPELLINGS = {
    "8m": "8m",
    "9M": "9m",
    "10MB": "10m",
    "11MiB": "11m",
    "12mib": "12m",
    "3KiB": "3k",
    "1G": "1g",
    "2TB": "2t",
    "1p": "1024t",
    "520B": "520",
    "4096": "4096",
}
PER_TASK = 2**51


def parameter(name, text, attributes=""):
    return f'<parameter name="{name}" {attributes}>{text}</parameter>'


@pytest.mark.parametrize(
    "definition",
    [
        parameter("transferSize", " , ".join(SPELLINGS)),
        parameter("transferSize", ";".join(SPELLINGS), 'separator=";"'),
        parameter("transferSize", "$size") + parameter("size", ",".join(SPELLINGS)),
        parameter("transferSize", f"','.join({list(SPELLINGS)})  # Computed.", 'mode="python"'),
        parameter("transferSize", "SIZES", 'mode="env"'),
        parameter("transferSize", 'echo "$$SIZES"', 'mode="shell"'),
    ],
    ids=["list", "separator", "reference", "python", "env", "shell"],
)
def test_every_spelling_gives_the_same_launch(tmp_path, monkeypatch, definition):
    monkeypatch.setenv("SIZES", ",".join(SPELLINGS))
    recipe = write_study(tmp_path, definition + parameter("bytesPerTask", "2PiB"))
    launches = list(planned(recipe, "arm=a").configurations())
    assert [each.command.partition(" -t ")[2].split()[:5] for each in launches] == [
        [size, "-b", size, "-s", str(PER_TASK // parse_size(size))] for size in SPELLINGS.values()
    ]


def test_a_site_may_give_a_size(tmp_path):
    site = write_site(tmp_path, parameter("stripe", "4MiB") + parameter("count", "2"))
    sizes = parameter("stripeSize", "$stripe") + parameter("bytesPerTask", "${count}GB")
    first = next(planned(write_study(tmp_path, sizes), site=site).configurations())
    assert (first.segments, first.prepare.split()[-1]) == (2048, "4m")


def test_a_baseline_that_is_a_size_is_found_among_the_arms(tmp_path):
    sizes = parameter("transferSize", "4K,1M") + parameter("point", "nodes")
    sizes += parameter("arm", "$transferSize") + parameter("baseline", "1M")
    (point,) = planned(write_study(tmp_path, sizes)).points
    assert (point.baseline, [each.arm for each in point.configurations]) == ("1m", ["4k", "1m"])


@pytest.mark.parametrize("text", ["1.5m", "8 M", "8X", "9" * 5000], ids=range(4))
def test_what_is_no_size_is_named_with_its_line(tmp_path, text):
    with pytest.raises(InputError, match=f"study.xml:5: blockSize: '{text}' is not a size"):
        planned(write_study(tmp_path, parameter("blockSize", text)))
