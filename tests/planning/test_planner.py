import itertools

from hypothesis import given
from hypothesis import strategies as st

from iorig import registry
from iorig.model.manifest import Settings, Site
from iorig.planning.estimate import estimate
from iorig.planning.planner import make_plan
from iorig.system.units import parse_size, short_size


def sweeps(values):
    return st.lists(values, min_size=1, max_size=3, unique=True)


@st.composite
def expansions(draw):
    axes = {
        "arm": draw(sweeps(st.text("abcé ", min_size=1, max_size=3))),
        "nodes": draw(sweeps(st.integers(1, 9))),
        "taskspernode": draw(sweeps(st.integers(1, 9))),
        "blockSize": draw(sweeps(st.sampled_from(["8", "4k", "1m", "2g"]))),
        "segmentCount": draw(sweeps(st.integers(1, 99))),
    }
    fixed = {"command": "run", "baseline": axes["arm"][0], "point": "nodes", "repetitions": "2"}
    combinations = draw(st.permutations(list(itertools.product(*axes.values()))))
    return [fixed | dict(zip(axes, map(str, each), strict=True)) for each in combinations], axes


@given(expansions(), st.integers(1, 9), st.booleans())
def test_every_row_is_planned_once_and_every_point_has_every_arm(expansion, max_nodes, control):
    rows, axes = expansion
    site = Site(name="any", max_nodes=max_nodes)
    plan = make_plan(rows, site, registry.programs(), swept=axes, control=control)

    arms = sorted(axes["arm"] + ["control"] * control)
    assert len({point.label for point in plan.points}) * len(axes["arm"]) == len(rows)
    for point in plan.points:
        assert sorted(each.arm for each in point.configurations) == arms
        assert len({each.bytes_per_pass for each in point.configurations}) == 1
        assert bool(point.skipped) == (int(point.values["nodes"]) > max_nodes)


@given(expansions(), st.integers(1, 20))
def test_the_estimate_is_the_sum_over_the_matrix(expansion, rounds):
    rows, axes = expansion
    site = Site(name="any")
    cost = estimate(
        make_plan(rows, site, registry.programs(), swept=axes), site, Settings(rounds=rounds)
    )

    sizes = [parse_size(size) for size in axes["blockSize"]]
    factors = (axes["nodes"], axes["taskspernode"], sizes, axes["segmentCount"])
    per_pass, peak = len(axes["arm"]), 1
    for factor in factors:
        per_pass, peak = per_pass * sum(factor), peak * max(factor)
    assert (cost.bytes_per_pass, cost.peak_bytes) == (per_pass, peak)
    assert cost.bytes_total == per_pass * 2 * rounds
    assert (cost.launches, cost.jobs) == (len(rows) * rounds, len(axes["nodes"]))


@given(st.integers(0, 999), st.integers(0, 45))
def test_a_size_survives_its_short_spelling(number, shift):
    assert parse_size(short_size(number << shift)) == number << shift
