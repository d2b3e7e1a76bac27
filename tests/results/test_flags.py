import re

import pytest
from results.samples import BOTH, FLAGS, SampleRun, counts_in_verdict, ior_text, is_valid
from support import CHECKOUT, iorig_json

from iorig.model.outcome import Layout
from iorig.system.units import GIB, KIB, MIB
from iorig.tools.runs import read_results

REORDERED = "constant task offset"
TWO_NODES = {"nodes": 2, "flags": "-C", "ordering": REORDERED}
EVICTED = {"parameters": {"coldRead": "evict"}, "asked": {"command": "wrapper.sh ior 1 evict"}}
EVICTED_FROM_GPFS = {**EVICTED, "filesystem": "gpfs"}


@pytest.fixture
def flags_of(tmp_path):
    """The flags of one launch's write and read."""

    def load(stdout=None, *, outcome=None, **circumstances):
        run = SampleRun(tmp_path, **circumstances).launch(stdout or ior_text(), **(outcome or {}))
        return {row.operation: set(row.flags) for row in read_results(run.directory).measurements}

    return load


def test_a_sound_launch_has_no_flags(flags_of):
    assert flags_of(ior_text(nodes=2, flags="-e -C", ordering=REORDERED)) == {
        "write": set(),
        "read": set(),
    }


@pytest.mark.parametrize(
    ("printed", "circumstances", "cached"),
    [
        ({}, {}, True),
        ({"flags": "-C", "ordering": REORDERED}, {}, True),
        ({"nodes": 2}, {}, True),
        (TWO_NODES, {}, False),
        ({**TWO_NODES, "ordering": f"{REORDERED}\ntask offset : 2"}, {}, True),
        (TWO_NODES, {"shared_host": True}, True),
        (TWO_NODES, {"shared_host": True, "filesystem": "lustre"}, False),
        ({}, {"memory_bytes": GIB // 2}, False),
        ({"flags": "--posix.odirect"}, {}, False),
        ({"flags": "--pdi.odirect", "api": "PDI"}, {}, False),
        ({}, {"parameters": {"directIO": "1"}}, True),
        ({}, EVICTED, False),
        ({}, {**EVICTED, "asked": {"command": "ior"}}, True),
        ({}, {**EVICTED, "filesystem": "tmpfs"}, True),
        ({}, {**EVICTED, "outcome": {"storage_read_bytes": 0}}, True),
        ({}, EVICTED_FROM_GPFS, True),
        ({}, {**EVICTED_FROM_GPFS, "filesystem": "zfs"}, True),
        (TWO_NODES, EVICTED_FROM_GPFS, False),
        ({**TWO_NODES, "api": "NCMPI"}, EVICTED_FROM_GPFS, True),
        ({"flags": "--posix.odirect"}, EVICTED_FROM_GPFS, False),
        ({}, {"outcome": {"storage_read_bytes": GIB}}, False),
        ({}, {"outcome": {"storage_read_bytes": GIB // 2}}, True),
        ({"segments": 8}, {"outcome": {"storage_read_bytes": 40 * MIB}}, True),
        ({"segments": 8}, {**EVICTED, "outcome": {"storage_read_bytes": 40 * MIB}}, False),
    ],
)
def test_cached_reads(flags_of, printed, circumstances, cached):
    flags = flags_of(ior_text(**printed), **circumstances)
    assert ("cached" in flags["read"]) is cached
    assert "cached" not in flags["write"]


@pytest.mark.parametrize(
    ("switches", "unsynced"), [("", True), ("-e", False), ("-Y", False), ("--posix.odirect", False)]
)
def test_unsynced_writes(flags_of, switches, unsynced):
    flags = flags_of(ior_text(flags=switches))
    assert ("unsynced" in flags["write"]) is unsynced
    assert "unsynced" not in flags["read"]


def test_short_phases(flags_of):
    flags = flags_of(ior_text([("write", 1.01), ("read", 0.99)]))
    assert ("short" in flags["write"], "short" in flags["read"]) == (False, True)


@pytest.mark.parametrize(
    ("machine", "oversubscribed"),
    [
        ({"cpus_per_node": 2}, False),
        ({"cpus_per_node": 1}, True),
        ({"cpus_per_node": 2, "shared_host": True}, True),
    ],
)
def test_oversubscription(flags_of, machine, oversubscribed):
    flags = flags_of(ior_text(nodes=2, tasks=4), **machine)
    assert ("oversubscribed" in flags["write"]) is oversubscribed


def test_emulation(flags_of):
    assert "emulated" in flags_of(emulated=True)["read"]


@pytest.mark.parametrize(
    ("count", "size", "striped", "differs"),
    [
        ("0", "0", [[0]], False),
        ("", "", [], False),
        ("2", "1m", [[0, 1], [2, 3]], False),
        ("4", "0", [[0, 1]], True),
        ("0", "4m", [[0, 1]], True),
        ("-1", "0", [[0, 1, 2], [2, 0, 1]], False),
        ("-1", "0", [[0, 1], [2, 3]], True),
    ],
)
def test_layouts(flags_of, count, size, striped, differs):
    layouts = [
        Layout(file="data", stripe_count=len(targets), stripe_bytes=MIB, targets=targets)
        for targets in striped
    ]
    parameters = {"stripeCount": count, "stripeSize": size}
    flags = flags_of(parameters=parameters, filesystem="lustre", outcome={"layouts": layouts})
    assert ("layout-differs" in flags["write"]) is differs


def test_striping_asked_of_another_file_system(flags_of):
    assert "layout-differs" in flags_of(parameters={"stripeCount": "4"})["write"]


@pytest.mark.parametrize(
    ("nodes", "offset_s", "flagged"),
    [(2, 0.3, ["write", "read"]), (2, 0.15, ["read"]), (2, 0.01, []), (1, 0.3, [])],
)
def test_an_offset_between_the_clocks_matters_to_short_phases(flags_of, nodes, offset_s, flagged):
    flags = flags_of(ior_text([("write", 4), ("read", 2)], nodes=nodes), clock_offset_s=offset_s)
    assert [access for access in flags if "clock-offset" in flags[access]] == flagged


@pytest.mark.parametrize(
    ("asked", "seen", "wrong"),
    [
        ("cyclic", "block", True),
        ("block", "irregular", True),
        ("cyclic", "block and cyclic", False),
    ],
)
def test_the_rank_layout_is_the_one_that_the_ranks_found(flags_of, asked, seen, wrong):
    text = ior_text().replace("\ntasks ", f"\nrank layout : {seen}\ntasks ")
    assert ("wrong-rank-layout" in flags_of(text, parameters={"layout": asked})["read"]) is wrong


def test_a_sync_after_the_engine_counts_in_the_write(tmp_path):
    text = (
        f"{ior_text([('write', 0.5)])}Synced afterwards   : 4.500000 s\n{ior_text([('read', 2)])}"
    )
    write, read = read_results(SampleRun(tmp_path).launch(text).directory).measurements
    assert (write.values["total_s"], write.values["bw_mib_s"], read.values["total_s"]) == (
        5,
        1024 / 5,
        2,
    )
    assert write.flags == ()


def before_rows(line, text=None):
    return (text or ior_text()).replace("\nwrite ", f"\n{line}\nwrite ", 1)


def with_write(cells):
    return re.sub(r"\nwrite .*", f"\nwrite {cells} 0", ior_text(), count=1)


WRONG_WORK = [
    ("missing-tasks", ior_text(tasks=1, segments=1024), {}),
    ("missing-tasks", ior_text(), {"asked": {"nodes": 2}}),
    ("missing-tasks", "WARNING: More tasks requested (4) than available (2),\n" + ior_text(), {}),
    ("missing-bytes", ior_text(segments=511), {}),
    ("missing-bytes", ior_text(api="HDF5", moved=900 * MIB), {}),
    (
        "missing-bytes",
        before_rows(f"WARNING: Using actual aggregate bytes moved = {GIB - 8}."),
        {},
    ),
    ("data-errors", ior_text() + "WARNING: incorrect data on read (128 errors found).\n", {}),
    ("data-errors", ior_text(), {"outcome": {"stderr": "WARNING: Incorrect data on write (1)"}}),
    ("ignored-flag", "ior WARNING: no collective in POSIX.  Using value of 0.\n" + ior_text(), {}),
    ("ignored-flag", "Error invalid argument: -B\nInvalid options\n" + ior_text(), {}),
    ("impossible-time", with_write("0.000000 0 0 1024 1024 0.1 1.7e9 0.1 1700000000"), {}),
    ("impossible-time", with_write("inf inf 0 1024 1024 0.000000 0.000000 0.000000 0.000000"), {}),
    ("impossible-time", with_write("256.00 256 0 1024 1024 -0.5 4.00 0.1 4.00"), {}),
    ("impossible-time", with_write("256.00 256 0 1024 1024 0.1 9.00 0.1 4.00"), {}),
    ("impossible-time", ior_text(), {"outcome": {"seconds": 3.0}}),
    ("suspended", ior_text(), {"outcome": {"suspended": True}}),
    ("failed", ior_text(), {"outcome": {"state": "failed"}}),
]


@pytest.mark.parametrize(("code", "stdout", "more"), WRONG_WORK, ids=[c for c, *_ in WRONG_WORK])
def test_wrong_work_is_kept_out_of_verdicts(tmp_path, code, stdout, more):
    run = SampleRun(tmp_path, asked=more.get("asked")).launch(stdout, **more.get("outcome", {}))
    write = read_results(run.directory).measurements[0]
    assert {each for each in write.flags if FLAGS[each].excludes} == {code}
    assert not counts_in_verdict(write)
    assert not is_valid(write)


@pytest.mark.parametrize(
    "stdout",
    [
        before_rows(f"WARNING: Using actual aggregate bytes moved = {GIB}."),
        "ior WARNING: hints not available in POSIX.  Using value of 0.\n" + ior_text(),
        ior_text(tasks=1, flags="-N 1"),
    ],
    ids=["an older file was larger", "hints were not shown", "fewer tasks on purpose"],
)
def test_harmless_oddities_stay_in_verdicts(tmp_path, stdout):
    rows = read_results(SampleRun(tmp_path).launch(stdout).directory).measurements
    assert [counts_in_verdict(row) for row in rows] == [True, True]


def test_noise_marks_every_arm_of_that_point_and_access(tmp_path):
    run = SampleRun(tmp_path, arms=("POSIX", "PDI"), points=2, rounds=3)
    for number, seconds in enumerate((4.0, 5.0, 6.0), start=1):
        for point, arm in ((0, 0), (0, 1), (1, 0), (1, 1)):
            phases = (
                [("write", seconds), ("read", 2 + seconds / 100)] if point == arm == 0 else BOTH
            )
            run.launch(ior_text(phases), point=point, arm=arm, round=number)
    rows = read_results(run.directory).measurements
    noisy = {(row.point["p"], row.operation, row.arm) for row in rows if "noisy" in row.flags}
    assert noisy == {("0", "write", "POSIX"), ("0", "write", "PDI")}
    assert all(map(counts_in_verdict, rows))


def test_the_published_parameters_are_annotated_but_still_judged(tmp_path):
    shape = {"tasks": 8, "segments": 4096}
    run = SampleRun(
        tmp_path,
        arms=("POSIX", "PDI"),
        rounds=6,
        asked={**shape, "block_bytes": 128 * KIB},
        cpus_per_node=4,
    )
    for number in range(1, 7):
        for arm, slowdown in enumerate((1, 1.2 + number / 100)):
            phases = [("write", 0.7 * slowdown), ("read", 0.16 * slowdown)] * 3
            text = ior_text(phases, flags="-F -k", transfer=128 * KIB, block=128 * KIB, **shape)
            run.launch(text, arm=arm, round=number, storage_read_bytes=0)
    results = read_results(run.directory)
    assert {row.flags for row in results.measurements} == {
        ("unsynced", "short", "oversubscribed"),
        ("cached", "short", "oversubscribed"),
    }
    verdicts = iorig_json("report", tmp_path)["verdicts"]
    assert [(each["pairs"], each["verdict"]) for each in verdicts] == [(6, "slower")] * 2


def test_the_manual_lists_every_flag_and_whether_it_excludes():
    manual = (CHECKOUT / "docs/reference/results.md").read_text()
    listed = re.findall(r"^\| `([a-z-]+)` \| (yes|no) \|", manual, flags=re.MULTILINE)
    assert listed == [(code, "yes" if flag.excludes else "no") for code, flag in FLAGS.items()]
