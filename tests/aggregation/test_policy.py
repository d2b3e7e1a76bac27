import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

ORDERS = ["normal", "ring", "nd_shift", "nd_rank_shift"]
# Tsujita's figure, for two nodes of four ranks.
PUBLISHED = {
    0: ["01234567", "12345670", "45670123", "45670123"],
    1: ["01234567", "23456701", "45670123", "56741230"],
    7: ["01234567", "01234567", "01234567", "30127456"],
}
layouts = st.lists(st.integers(0, 5), min_size=1, max_size=30)


def ask(build, nodes, *arguments):
    """`nodes` names each rank's node."""
    first = {}
    leaders = " ".join(str(first.setdefault(node, rank)) for rank, node in enumerate(nodes))
    lines = build.run("pure", *arguments, input=leaders).stdout.splitlines()
    return [list(map(int, line.split())) for line in lines]


@pytest.mark.parametrize("rank", PUBLISHED)
def test_orders_match_the_published_table(sanitized, rank):
    found = ask(sanitized, "aaaabbbb", "orders", rank)
    assert ["".join(map(str, peers)) for peers in found] == PUBLISHED[rank]


def test_orders_follow_their_formulas_on_4096_nodes(sanitized):
    nodes, p, node, local = 4096, 12, 4000, 5
    steps, rank = range(nodes * p), node * p + local
    assert ask(sanitized, [r // p for r in steps], "orders", rank) == [
        list(steps),
        [(rank + 1 + k) % len(steps) for k in steps],
        [((node + 1) * p + k) % len(steps) for k in steps],
        [(node + 1 + k // p) % nodes * p + (local + k) % p for k in steps],
    ]


@given(layouts)
def test_every_order_reaches_each_rank_once_and_the_shifts_end_at_home(sanitized, nodes):
    found = ask(sanitized, nodes, "orders", *range(len(nodes)))
    assert len(found) == len(ORDERS) * len(nodes)
    for index, peers in enumerate(found):
        rank, order = divmod(index, len(ORDERS))
        assert sorted(peers) == list(range(len(nodes)))
        if ORDERS[order].startswith("nd_"):
            assert {nodes[peer] for peer in peers[-nodes.count(nodes[rank]) :]} == {nodes[rank]}


@pytest.mark.parametrize(
    ("nodes", "count", "expected"),
    [
        ("aaaabbbb", 4, [0, 4, 1, 5]),
        ("abababab", 4, [0, 1, 2, 3]),
        ("aaaabcc", 7, [0, 4, 5, 1, 6, 2, 3]),
    ],
    ids=["block", "cyclic", "uneven"],
)
def test_aggregators_are_dealt_across_nodes(sanitized, nodes, count, expected):
    assert ask(sanitized, nodes, "deal", count, 0) == [expected]


@given(layouts, st.integers(1, 30))
def test_no_node_gets_another_aggregator_before_all_have_as_many(sanitized, nodes, count):
    count = min(count, len(nodes))
    turn = [(nodes[:rank].count(node), nodes.index(node), rank) for rank, node in enumerate(nodes)]
    assert ask(sanitized, nodes, "deal", count, 0) == [[rank for *_, rank in sorted(turn)[:count]]]


@given(layouts, st.integers(1, 30), st.integers(1, 8))
def test_one_node_writes_to_each_target(sanitized, nodes, wanted, targets):
    wanted = min(wanted, len(nodes))
    [dealt] = ask(sanitized, nodes, "deal", wanted, targets)
    assert min(wanted, targets) <= len(set(dealt)) == len(dealt) <= wanted
    assert len(dealt) < targets or len(dealt) % targets == 0
    for target in range(min(targets, len(dealt))):
        assert len({nodes[rank] for rank in dealt[target::targets]}) == 1


def test_packed_aggregators_fill_one_node_first(sanitized):
    assert ask(sanitized, "abababab", "pack", 5, 0) == [[0, 2, 4, 6, 1]]


@pytest.mark.parametrize(
    ("nodes", "each", "stripe_count", "expected"),
    [
        (64, 12, 0, 256),
        (64, 12, 48, 240),
        (64, 12, 1000, 256),
        (64, 12, 1, 12),
        (3, 4, 0, 6),
        (1, 3, 0, 3),
    ],
)
def test_the_default_count(sanitized, nodes, each, stripe_count, expected):
    [dealt] = ask(
        sanitized, [rank // each for rank in range(nodes * each)], "deal", 0, stripe_count
    )
    assert len(dealt) == expected


@pytest.mark.parametrize(("stripe_count", "expected"), [(0, 4), (1, 12), (4, 12), (128, 4)])
def test_a_step_is_one_nodes_aggregators_however_few_nodes_have_any(
    sanitized, stripe_count, expected
):
    nodes = [rank // 12 for rank in range(64 * 12)]
    assert ask(sanitized, nodes, "step", stripe_count) == [[expected]]


@pytest.mark.parametrize("part", ["coverage", "domains", "turns"])
def test_against_a_naive_model(sanitized, part):
    assert sanitized.run("pure", part).stderr == ""


def plain(size, count, magic=0x0BD10BD0):
    return struct.pack("<II16xIHH", magic, 1, size, count, 0)


def composite(*components):
    start = 32 + 48 * len(components)
    entries = (struct.pack("<24xII16x", start + 32 * i, 32) for i in range(len(components)))
    return struct.pack("<I10xH16x", 0x0BD60BD0, len(components)) + b"".join([*entries, *components])


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        (plain(1 << 20, 4), [1 << 20, 4]),
        (plain(4 << 20, 8, magic=0x0BD30BD0) + bytes(16), [4 << 20, 8]),
        (composite(plain(1 << 20, 1), plain(16 << 20, 6)), [16 << 20, 6]),
        (composite(plain(1 << 20, 1), plain(2 << 20, 0xFFFF)), [2 << 20, 0]),
        (composite(plain(1 << 20, 1), plain(16 << 20, 6))[:-1], [0, 0]),
        (composite(plain(1 << 20, 1))[:40], [0, 0]),
        (plain(1 << 20, 4, magic=0x0BD70BD0), [0, 0]),
        (b"", [0, 0]),
    ],
    ids=["v1", "v3", "composite", "all-targets", "cut", "cut-early", "foreign", "none"],
)
def test_lustre_layouts(sanitized, attribute, expected):
    found = sanitized.run("pure", "stripes", input=attribute, text=False).stdout
    assert list(map(int, found.split())) == expected
