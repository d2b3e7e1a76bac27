"""Plans for topologies that exist only as site files, through the C API."""

import ctypes
import math
import subprocess
from collections import Counter
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def planner(tmp_path_factory):
    path = subprocess.check_output(["iorig-placement", "library"], text=True).strip()
    return Planner(ctypes.CDLL(path), tmp_path_factory.mktemp("policy") / "site")


class Planner:
    def __init__(self, library, site_file):
        self.library, self.site_file = library, site_file
        library.iorig_placement_new.restype = ctypes.c_void_p
        library.iorig_placement_error.restype = ctypes.c_char_p

    def __call__(self, site, ranks, /, *, phase=0, sharers=0, rank=0, **settings):
        """The targets, or the error's text."""
        library = self.library
        self.site_file.write_text(site)
        handle = ctypes.c_void_p(library.iorig_placement_new(b"/scratch", rank, ranks))
        for name, value in {"site": self.site_file, "survey": 0, **settings}.items():
            assert library.iorig_placement_set(handle, name.encode(), str(value).encode()) == 0
        targets = (ctypes.c_int * 20_000)()
        if sharers:
            count = library.iorig_placement_plan_shared(handle, b"f", sharers, targets, 20_000)
        else:
            count = library.iorig_placement_plan(handle, phase, targets, 20_000)
        answer = targets[:count] if count >= 0 else library.iorig_placement_error(handle).decode()
        library.iorig_placement_free(handle)
        return answer


@dataclass
class Machine:
    servers: list
    """Each a network and its targets."""
    routes: list
    """For each host, the router by which it enters each network that it reaches; or none at all."""

    @property
    def server_of(self):
        return {t: index for index, (_, targets) in enumerate(self.servers) for t in targets}

    @property
    def hosts(self):
        return f"h[0-{max(len(self.routes), 1) - 1}]"

    @property
    def text(self):
        lines = [
            f"server s{index} network=net{network} targets={','.join(map(str, targets))}"
            for index, (network, targets) in enumerate(self.servers)
        ]
        routers = {each for route in self.routes for each in route.items()}
        lines += [f"router r{net}-{router} network=net{net}" for net, router in routers]
        for host, route in enumerate(self.routes):
            lines.append(
                f"clients h{host} routers=" + ",".join(f"r{n}-{r}" for n, r in route.items())
            )
        return "\n".join(lines)


@st.composite
def machines(draw, *, equal=False, all_reachable=True):
    sizes = draw(st.lists(st.integers(1, 6), min_size=1, max_size=8))
    sizes = [sizes[0]] * len(sizes) if equal else sizes
    indices = iter(draw(st.permutations(range(sum(sizes) + 3))))
    servers = [(draw(st.integers(0, 2)), [next(indices) for _ in range(size)]) for size in sizes]
    networks = sorted({network for network, _ in servers})
    some = st.just(networks) if all_reachable else st.sets(st.sampled_from(networks), min_size=1)
    route = some.flatmap(lambda own: st.fixed_dictionaries(dict.fromkeys(own, st.integers(0, 2))))
    return Machine(servers, draw(st.lists(route, min_size=int(not all_reachable), max_size=5)))


def plan_for(planner, machine, per_host, **options):
    return planner(
        machine.text, per_host * max(len(machine.routes), 1), hosts=machine.hosts, **options
    )


def spread(loads, everyone):
    return max(loads[each] for each in everyone) - min(loads[each] for each in everyone)


@given(machines(), st.integers(1, 40), st.integers(0, 10**6), st.integers(0, 5), st.data())
def test_the_fullest_target_has_the_least_possible(planner, machine, per_host, start, phase, data):
    stripes = data.draw(st.integers(1, len(machine.server_of)))
    plan = plan_for(planner, machine, per_host, start=start, phase=phase, stripe_count=stripes)
    assert max(Counter(plan).values()) == math.ceil(len(plan) / len(machine.server_of))
    assert spread(Counter(plan), machine.server_of) <= 1
    files = [plan[first : first + stripes] for first in range(0, len(plan), stripes)]
    assert all(len(set(each)) == stripes for each in files)


@given(machines(equal=True), st.integers(1, 40), st.integers(0, 10**6), st.data())
def test_so_has_the_fullest_of_equal_servers(planner, machine, per_host, start, data):
    stripes = data.draw(st.integers(1, len(machine.server_of)))
    plan = plan_for(planner, machine, per_host, start=start, stripe_count=stripes)
    assert spread(Counter(map(machine.server_of.get, plan)), range(len(machine.servers))) <= 1


@given(
    machines(all_reachable=False),
    st.integers(1, 8),
    st.tuples(*[st.integers(0, 9)] * 4).filter(any),
)
def test_each_file_takes_a_cheapest_path_that_its_rank_has(planner, machine, per_host, weights):
    plan = plan_for(planner, machine, per_host, weights=",".join(map(str, weights)))
    use = Counter()
    for rank, chosen in enumerate(plan):
        route = machine.routes[rank // per_host]
        paths = {
            target: [("network", net), ("router", net, route[net]), ("server", server), target]
            for server, (net, targets) in enumerate(machine.servers)
            for target in targets
            if net in route
        }
        costs = {
            target: sum(weight * use[part] for weight, part in zip(weights, path, strict=True))
            for target, path in paths.items()
        }
        assert costs[chosen] == min(costs.values())
        use.update(paths[chosen])


@given(machines(), st.integers(1, 20), st.data())
def test_inactive_and_full_targets_get_nothing(planner, machine, ranks, data):
    targets = data.draw(st.permutations(list(machine.server_of)))
    unusable = targets[: data.draw(st.integers(0, len(targets) - 1))]
    marks = "".join(f"\n{('full', 'inactive')[each % 2]} {each}" for each in unusable)
    plan = planner(Machine(machine.servers, []).text + marks, ranks)
    assert not set(plan) & set(unusable)
    assert spread(Counter(plan), targets[len(unusable) :]) <= 1


@given(machines(equal=True), st.integers(1, 60))
def test_a_shared_file_gets_a_balanced_list(planner, machine, sharers):
    plan = plan_for(planner, machine, 1, sharers=sharers)
    assert len(set(plan)) == len(plan) == min(sharers, len(machine.server_of))
    assert spread(Counter(map(machine.server_of.get, plan)), range(len(machine.servers))) <= 1


def test_a_shared_file_keeps_to_what_every_rank_reaches(planner):
    machine = Machine([(0, [0, 1]), (1, [2, 3])], [{0: 0, 1: 0}, {1: 0}])
    assert sorted(plan_for(planner, machine, 2, sharers=4)) == [2, 3]


@given(machines(all_reachable=False), st.integers(1, 6), st.data())
def test_every_rank_makes_the_same_plan(planner, machine, per_host, data):
    rank = data.draw(st.integers(0, per_host * len(machine.routes) - 1))
    assert plan_for(planner, machine, per_host, rank=rank) == plan_for(planner, machine, per_host)


def test_successive_phases_go_on_round_the_targets(planner):
    site = "server s[0-2] targets=0-11"
    plans = [planner(site, 5, phase=phase) for phase in range(12)]
    assert set(Counter(target for plan in plans for target in plan).values()) == {5}


def test_ranks_lie_on_uneven_hosts_as_srun_puts_them(planner):
    machine = Machine([(0, [0]), (1, [1])], [{0: 0}, {1: 0}])
    assert planner(machine.text, 5, hosts="h0,h1") == [0, 0, 0, 1, 1]
    assert planner(machine.text, 4, hosts="h1 h0 H1.example.org h0") == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("site", "settings", "cause"),
    [
        ("server s targets=0\nfull 0", {}, "of all 1, 0 are inactive and 1 full"),
        ("server s targets=0-1", {"stripe_count": 3}, "2 usable targets are within reach"),
        ("server s targets=0\nclients a networks=default", {"hosts": "b"}, "names the host b"),
        ("server s targets=0\nclients * networks=default", {"hosts": "a,b,c"}, "3 hosts for 2"),
        ("server s targets=0", {"ranks": 10**6, "stripe_count": 2}, "1000000 at most"),
    ],
)
def test_an_impossible_plan_names_its_cause(planner, site, settings, cause):
    assert cause in planner(site, 2, **settings)
