"""mdtest's output. The short logs are written here, in the layouts of its source."""

import random

import pytest

from iorig.model.plan import Configuration
from iorig.model.program import LaunchOutput
from iorig.programs.mdtest import PROGRAM
from iorig.programs.mdtest.parsing import parse_output

CONFIGURATION = Configuration(arm="a", command="", program="mdtest")
HEADER = "   Operation                      Max            Min           Mean        Std Dev\n"


def log(flags="-F -n 100", *, tasks=4, nodes=2, node_map="", more="", title="rate:", **means):
    means = means or {"creation": 200, "stat": 400, "read": 800, "removal": 100}
    rows = "".join(
        f"   File {name:<13}: {mean:14.3f} {mean:14.3f} {mean:14.3f} {0:14.3f}\n"
        for name, mean in means.items()
    )
    return (
        f"mdtest-3.3.0 was launched with {tasks} total task(s) on {nodes} node(s)\n"
        f"Command line used: mdtest {flags}\n{node_map and f'Nodemap: {node_map}'}\n"
        f"{tasks} tasks, {100 * tasks} files\n{more}\n"
        f"SUMMARY{title if title == ':' else f' {title}'} (of 1 iterations)\n{HEADER}{rows}"
        "-- finished at 01/01/2025 10:00:00 --\n"
    )


def rates(run):
    return {name: phase.rate for name, phase in run.phases.items()}


def flagged(text, code, **circumstances):
    launch = LaunchOutput(configuration=CONFIGURATION, stdout=text, **circumstances)
    return [each.operation for each in PROGRAM.read(launch) if code in each.flags]


def real(corpus, name):
    return (corpus / "acceptance" / f"mdtest-{name}.txt").read_text()


def test_two_runs_of_1_9_3(corpus):
    text = real(corpus, "1.9.3-gpfs-two-runs.excerpt")
    shared, own = parse_output(text)
    assert (shared.version, shared.tasks, shared.nodes, shared.iterations) == ("1.9.3", 16, 2, 10)
    assert (rates(shared)["create"], rates(own)["create"]) == (589.165, 2557.210)
    assert (rates(own)["dir-stat"], own.phases["stat"].best_rate) == (2335336.847, 2160446.326)
    assert own.options.keys() - shared.options.keys() == {"u"}
    assert flagged(text, "cached") == ["dir-stat", "stat", "read"] * 2


def test_3_3(corpus):
    [run] = parse_output(real(corpus, "3.3.0-lustre.excerpt"))
    assert (run.tasks, run.nodes, run.items, len(run.phases)) == (64, 4, 131072, 9)
    assert rates(run)["create"] == 5258.577


def test_4_with_a_time_limit_and_phases_that_did_not_run(corpus):
    [run] = parse_output(real(corpus, "4.1dev-2024-helios-hard-write"))
    assert list(run.phases) == ["create", "tree-create"]
    create = run.phases["create"]
    assert (run.items, create.rate, create.seconds) == (38913 * 640, 66621.419, 373.819)
    assert create.rate_at_limit == pytest.approx(33142.2 * 640 / 300)
    assert (run.options["G"], run.options["x"][-9:]) == ("573398601", "stonewall")


def test_among_ior_runs_later_phases_take_the_count_that_was_made(corpus):
    runs = parse_output((corpus / "ior" / "v3.2.0-four-runs-with-mdtest.txt").read_text())
    assert [next(iter(run.phases)) for run in runs] == [
        *("create", "create", "stat", "stat", "remove", "read", "remove")
    ]
    assert [run.items for run in runs if "w" in run.options] == [220 * 320] * 4
    assert not any(run.skipped or run.failed_call for run in runs)


@pytest.mark.parametrize("prefix", ["0: ", "[1,0]<stdout>:", "2025-01-01 10:00:00 INFO "])
def test_a_prefix_and_windows_line_ends_change_nothing(prefix):
    marked = "".join(f"{prefix}{line}\r\n" for line in log().splitlines())
    assert parse_output(marked) == parse_output(log())


@pytest.mark.parametrize(("flags", "title"), [("-F -Z", "time:"), ("-FZ", ":")])
def test_times_alone_give_rates(flags, title):
    [run] = parse_output(log(flags, title=title, creation=2, stat=0))
    assert rates(run) == {"create": 200}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("per Rank: Max Min Mean per Iteration: Max Min Mean Std Dev", "1 1 1 9 7 8 2"),
        ("per Rank: Max Min Mean Std Dev per Iteration: Max Min Mean", "1 1 1 2 9 7 8"),
    ],
)
def test_the_jobs_columns_count_and_not_a_ranks(header, cells):
    row = " ".join(f"{cell}.000" for cell in cells.split())
    [run] = parse_output(f"SUMMARY rate: (of 2 iterations)\n Operation {header}\n File stat {row}")
    assert (run.phases["stat"].rate, run.phases["stat"].best_rate) == (8, 9)


def test_a_sweep_over_tasks_gives_a_run_for_each():
    first, second = log(tasks=2, creation=5), log(creation=7)
    runs = parse_output(first.partition("-- fin")[0] + second[second.index("4 tasks") :])
    assert [(run.tasks, rates(run)) for run in runs] == [(2, {"create": 5}), (4, {"create": 7})]


def test_a_log_that_is_cut_anywhere_gives_no_wrong_figure():
    text, [whole] = log(), parse_output(log())
    for end in range(len(text)):
        for run in parse_output(text[:end]):
            assert rates(run).items() <= rates(whole).items()


def test_damaged_output_never_raises():
    chance, text = (
        random.Random(1),
        log("-W 3 -x f -N 1", more="stonewall hit min: 1 max: 2 avg: 1.5"),
    )
    for _ in range(300):
        words = text.split(" ")
        for _ in range(4):
            words[chance.randrange(len(words))] = chance.choice(["0", "", "\n", "nan", "9" * 400])
        launch = LaunchOutput(configuration=CONFIGURATION, stdout=" ".join(words))
        assert all(each.values["ops_per_s"] > 0 for each in PROGRAM.read(launch))
        PROGRAM.progress(launch)


@pytest.mark.parametrize(
    ("shift", "nodes", "node_map", "cached"),
    [
        (0, 3, "110000", ["stat", "read"]),
        (1, 1, "11", ["stat", "read"]),
        (1, 2, "1100", ["read"]),
        (1, 3, "110000", []),
        (1, 2, "1010", ["read"]),
        (1, 3, "100100", []),
        # Without a node map, -N counts ranks.
        (1, 3, "", ["stat"]),
        (2, 3, "", []),
    ],
)
def test_what_returns_to_the_node_that_made_it_is_flagged(shift, nodes, node_map, cached):
    text = log(f"-F -N {shift}", tasks=2 * nodes, nodes=nodes, node_map=node_map)
    assert flagged(text, "cached") == cached
    assert flagged(text, "cached", filesystem="tmpfs") == ["stat", "read"]


@pytest.mark.parametrize(
    ("flags", "unsynced"),
    [
        ("", ["create", "remove"]),
        ("-y", ["create", "remove"]),
        ("-y -w 1k", ["remove"]),
        ("-Y", []),
    ],
)
def test_changes_that_were_not_synced_are_flagged(flags, unsynced):
    assert flagged(log(flags), "unsynced") == unsynced


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ("WARNING: Read bytes is 0, thus, a read test will actually just open/close", ""),
        ("WARNING: unable to stat file /a/file.mdtest.0.1", "counted operations that failed"),
        ('ior WARNING: [RANK 001]: unlink() of file "f" failed', "counted operations that failed"),
        ("WARNING: Could not read stonewall status file", "counted operations that failed"),
        ("ERROR: verifying the data on read (3 errors)!", "The data read back differed"),
        ("Error invalid argument: -Q", "does not know the flag -Q"),
    ],
)
def test_an_exit_status_of_0_does_not_prove_success(said, reason):
    found = PROGRAM.failure(CONFIGURATION, log(more=said), "", 0)
    assert reason in found
    assert bool(found) == bool(reason)


def test_a_printed_time_holds_where_a_phase_had_another_count():
    times = log(title="time:", creation=0.050, stat=0.444).partition("SUMMARY")[2]
    [run] = parse_output(log(creation=1000, stat=900).replace("-- finished", f"SUMMARY{times}#"))
    assert [each.seconds for each in run.phases.values()] == [0.050, 400 / 900]
