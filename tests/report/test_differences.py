"""Whatever was recorded and bears on the result shows in `compare` and in the report."""

import pytest
from html_pages import ParsedPage
from msgspec import defstruct
from msgspec.structs import asdict, replace
from simulated_runs import Simulation, flagged
from support import iorig

from iorig.analysis.differences import Difference, differences
from iorig.analysis.provenance import setting_facts
from iorig.model.manifest import Image
from iorig.tools.runs import read_results

SMALL = Simulation(rounds=1, repetitions=1)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return read_results(SMALL.run_into(tmp_path_factory.mktemp("differences") / "run"))


def changed(record, path, value):
    """With the value at this dotted path, in every item of a list. A new field is added."""
    if isinstance(record, list):
        return [changed(each, path, value) for each in record]
    name, _, rest = path.partition(".")
    if name not in record.__struct_fields__:
        later = defstruct("Later", [name], bases=(type(record),), kw_only=True)
        return later(**asdict(record), **{name: value})
    return replace(record, **{name: changed(getattr(record, name), rest, value) if rest else value})


def test_hints_and_preloads_show_in_compare_and_in_the_report(tmp_path):
    variables = {
        "ROMIO_HINTS": "/home/me/hints",
        "OMPI_MCA_io": "^ompio",
        "LD_PRELOAD": "/opt/site/software/darshan-runtime-3.4.4-gcc-12.2.0/lib/libdarshan.so",
    }
    first, second = (SMALL.run_into(tmp_path / name) for name in "ab")
    second.save(changed(second.manifest(), "stack.environment", variables), second.plan())

    printed = iorig("compare", first.path, second.path).stdout
    iorig("report", second.path)
    pages = [ParsedPage(second.path / name).text for name in ("comparison.html", "report.html")]
    for name, value in variables.items():
        assert f"{name}: (none) -> {value}" in printed
        assert all(name in page and value in page for page in pages)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (
            "manifest.stack.environment",
            {"IOR_HINT__MPI__cb_nodes": "4"},
            ("IOR_HINT__MPI__cb_nodes", None, "4"),
        ),
        ("manifest.stack.environment", {"OMPI_MCA_io": ""}, ("OMPI_MCA_io", None, "(empty)")),
        ("manifest.stack.engine.sha256", "1", ("Engine SHA-256", "0", "1")),
        ("manifest.stack.ost_bytes_per_s", 2**20, ("Limit on each OST", None, "1 MiB/s")),
        (
            "manifest.stack.image",
            Image(path="", sha256="", mpi_library="/a"),
            ("Image MPI library", None, "/a"),
        ),
        ("manifest.site.prologue", "module load a", ("Site's prologue", None, "module load a")),
        ("allocations.emulated", True, ("Emulated", None, "yes")),
        (
            "plan.points.configurations.prepare",
            "lfs setstripe -c 4 .",
            ("Preparation of POSIX at transferSize=128k", None, "lfs setstripe -c 4 ."),
        ),
        ("manifest.new_field", "a", ("New field", None, "a")),
        ("manifest.stack.new_field", {"a": 1}, ("New field", None, "a=1")),
        ("manifest.settings.new_field", 0.5, ("New field", None, "0.5")),
        ("manifest.site.new_field", ["a", "b"], ("Site's new_field", None, "a, b")),
        ("allocations.new_field", 3, ("New field", None, "3")),
    ],
)
def test_any_recorded_difference_is_shown(results, path, value, expected):
    assert differences(results, changed(results, path, value)) == [Difference(*expected)]


def test_any_observed_fact_is_shown(results):
    facts = results.measurements[0].facts | {"new_fact": "a\nb"}
    other = changed(results, "measurements.facts", facts)
    assert differences(results, other) == [Difference("New fact", None, "a, b")]


def test_a_new_field_of_the_manifest_is_in_the_report(results):
    assert setting_facts(changed(results, "manifest.stack.queue", "a"))["Queue"] == ["a"]


def test_runs_that_were_set_up_alike_do_not_differ(results, tmp_path):
    other = read_results(Simulation(rounds=1, repetitions=1, seed=9).run_into(tmp_path / "run"))
    for path, value in {
        "manifest.created": "2030-01-01T00:00:00+00:00",
        "manifest.settings.seed": 5,
        "allocations.id": "another",
        "allocations.job": "17",
        "allocations.data_root": "/scratch/other",
    }.items():
        other = changed(other, path, value)
    assert differences(results, flagged(other, "noisy")) == []


def test_a_flag_of_one_run_alone_is_a_difference(results):
    (found,) = differences(results, flagged(results, "oversubscribed"))
    assert "oversubscribed" in found.second and "oversubscribed" not in found.first


def test_long_lists_are_compared_whole_and_in_any_order(results):
    def on(numbers):
        return changed(results, "allocations.nodes", [f"n{each}" for each in numbers])

    assert differences(on(range(20)), on(reversed(range(20)))) == []
    (found,) = differences(on(range(20)), on([*range(19), 99]))
    assert found.first.endswith("n18, n19") and found.second.endswith("n18, n99")


def test_each_kind_of_edit_to_the_commands_is_shown_once(results):
    prefixes = {"POSIX": "A=1", "PDI": "LD_PRELOAD=a.so"}
    points = [
        replace(
            point,
            configurations=[
                replace(each, command=f"{prefixes[each.arm]} {each.command}")
                for each in point.configurations
            ],
        )
        for point in results.plan.points
    ]
    found = differences(results, changed(results, "plan.points", points))
    assert [each.second for each in found] == [
        "A=1 ior -a POSIX -F",
        "LD_PRELOAD=a.so ior -a PDI -F",
    ]
