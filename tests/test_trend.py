import json
import math
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from nightly_runs import night, nightly_costs
from simulated_runs import fail_launch

from iorig.analysis.shifts import follow
from iorig.model.rundir import RunDirectory
from iorig.report.trend import trend_page
from iorig.tools.importing.importer import import_results
from iorig.tools.trend import read_trend

DROP = -math.log(0.7)


def worse(costs, accepted=()):
    shifts = follow(costs, accepted).shifts
    return [(each.first, each.ending) for each in shifts if each.sign > 0]


def test_under_one_false_alert_a_year():
    chance = random.Random(1)
    assert sum(len(worse(nightly_costs(chance, 365))) for _ in range(150)) / 150 < 1


@pytest.mark.parametrize("earlier", [10, 30, 100])
def test_a_drop_of_30_percent_is_found_within_three_runs_nine_times_in_ten(earlier):
    chance, found = random.Random(2), 0
    for _ in range(300):
        costs = nightly_costs(chance, earlier + 3)
        changes = worse(costs[:earlier] + [cost + DROP for cost in costs[earlier:]])
        found += bool(changes) and not changes[-1][1]
    assert found >= 270


@pytest.mark.parametrize(
    ("costs", "accepted", "expected"),
    [
        ([0] * 20 + [DROP] * 2 + [0], (), []),
        ([0] * 8 + [DROP] * 3, (), [(8, "")]),
        ([0] * 6 + [DROP] * 5, (), [(6, "")]),
        ([0] * 20 + [DROP] * 400, (), [(20, "")]),
        ([0] * 20 + [DROP] * 5 + [0] * 2, (), [(20, "")]),
        ([0] * 20 + [DROP] * 5 + [0] * 3, (), [(20, "recovered")]),
        ([0] * 20 + [DROP] * 30, {22}, [(20, "accepted")]),
        ([0] * 20 + [DROP] * 3 + [2 * DROP] * 3, {22}, [(20, "accepted"), (23, "")]),
        ([0] * 20 + [DROP] * 20 + [2 * DROP] * 20, {43}, [(20, "accepted")]),
        ([0] * 20 + [-DROP] * 4 + [0] * 9, (), []),
        ([0] * 20 + [-DROP] * 12 + [0] * 3, (), [(32, "")]),
        ([0] * 20 + [-DROP] * 4 + [DROP] * 3, (), [(24, "")]),
        ([0] * 20 + [DROP] * 4 + [-DROP] * 3, (), [(20, "recovered")]),
        ([0] * 20 + [0.05] * 20, (), []),
    ],
)
def test_what_is_a_change_for_the_worse(costs, accepted, expected):
    assert worse(costs, accepted) == expected


def test_a_slow_decline_does_not_become_normal():
    assert [ending for _, ending in worse([0.001 * day for day in range(365)])] == [""]


def test_any_series_gives_changes_that_do_not_overlap():
    chance = random.Random(3)
    for _ in range(300):
        steps = [[chance.choice([-1, 0, 0.1, 1])] * chance.randint(1, 9) for _ in range(9)]
        costs = [cost for step in steps for cost in step]
        ends = [0]
        for each in follow(costs, set(chance.sample(range(60), 6))).shifts:
            assert ends[-1] < each.first <= each.last < len(costs), costs
            ends.append(each.last)


def trend(folder, *options, prelude=""):
    command = [sys.executable, "-c", f"{prelude}\nfrom iorig.cli import main; main()", "trend"]
    runs = sorted(each.name for each in folder.glob("night-*"))
    return subprocess.run([*command, *runs, *options], capture_output=True, text=True, cwd=folder)


def nights(folder, slowdowns, first=0, **settings):
    return [night(folder, n, each, **settings) for n, each in enumerate(slowdowns, start=first)]


def test_a_drop_is_reported_with_what_differs_until_it_is_accepted(tmp_path):
    nights(tmp_path, [1] * 9 + [2, 1, 1], versions={"kernel": "5.14"})
    nights(tmp_path, [1.5] * 3, first=12, versions={"kernel": "<b>6.1"})
    done = trend(tmp_path, "--json")
    found = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(each["run"], each["access"]) for each in found["dips"]] == [
        ("night-9", "write"),
        ("night-9", "read"),
    ]
    for change in found["changes"]:
        assert (change["run"], change["direction"], change["runs"]) == ("night-12", "worse", 3)
        assert change["ratio"] == pytest.approx(1.5, rel=0.03)
        assert change["differences"] == [{"name": "kernel", "first": "5.14", "second": "<b>6.1"}]
    page = Path(found["report"]).read_text()
    assert (len(found["changes"]), page.count("<svg"), "<b>6" in page) == (2, 2, False)

    without = "import sys; sys.modules.update(matplotlib=None, numpy=None, scipy=None)"
    done = trend(tmp_path, prelude=without)
    assert (done.returncode, "kernel: 5.14 -> <b>6.1" in done.stdout) == (1, True), done.stderr
    assert trend(tmp_path, "--accept", prelude=without).returncode == 0
    nights(tmp_path, [1.5], first=15)
    later = read_trend(list(tmp_path.iterdir()))
    assert (later.alerts, {each.state for each in later.changes}) == (False, {"accepted"})


@pytest.mark.parametrize("metric", ["bw_mib_s", "open_s"])
def test_either_direction_of_a_metric(tmp_path, metric):
    runs = nights(tmp_path, [1] * 11)
    for run in runs[8:]:
        for file in run.path.glob("launches/*/*/stdout"):
            rows = [line.split(" ") for line in file.read_text().splitlines()]
            for row in (each for each in rows if each[0] in ("write", "read")):
                row[1], row[6], row[9] = (
                    f"{float(row[1]) / 2:.2f}",
                    row[9],
                    f"{2 * float(row[9]):f}",
                )
            file.write_text("".join(" ".join(row) + "\n" for row in rows))
    found = read_trend([each.path for each in runs], metric)
    assert [(each.metric, each.alerts) for each in found.changes] == [(metric, True)] * 2


def test_a_change_that_is_mending_says_so(tmp_path):
    paths = [each.path for each in nights(tmp_path, [1] * 8 + [2] * 3 + [1] * 3)]
    found = [read_trend(paths[:count]) for count in (11, 12, 14)]
    said = ["back to normal" in " ".join(trend_page(each).remarks) for each in found]
    assert (said, [each.alerts for each in found]) == ([False, True, False], [True, True, False])


def test_an_improvement_is_no_alert(tmp_path):
    found = read_trend([each.path for each in nights(tmp_path, [1] * 8 + [0.5] * 3)])
    assert ({each.direction for each in found.changes}, found.alerts) == ({"better"}, False)


def test_it_cannot_judge_with_under_eight_earlier_runs(tmp_path):
    nights(tmp_path, [1] * 5 + [3] * 3)
    done = trend(tmp_path)
    assert (done.returncode, "cannot judge yet" in done.stdout) == (0, True)
    nights(tmp_path, [3], first=8)
    assert read_trend(list(tmp_path.iterdir())).judged


def test_runs_that_cannot_be_used_are_named_and_skipped(tmp_path):
    runs = nights(tmp_path, [1] * 42)
    runs[3].manifest_file.write_text("{")
    runs[4].plan_file.unlink()
    night(tmp_path, 42, 3, recipe="other")
    night(tmp_path, 43, 3, rounds_done=1)
    (tmp_path / "night-link").symlink_to(runs[-1].path)
    done = trend(tmp_path, "--json")
    found = json.loads(done.stdout)
    assert [each["run"] for each in found["skipped"]] == [f"night-{n}" for n in (3, 4, 42, 43)]
    assert found["runs"] == [f"night-{n}" for n in range(42) if n not in (3, 4)]
    assert (done.returncode, found["changes"], found["dips"]) == (0, [], [])


def test_a_probe_that_measures_nothing_is_not_healthy(tmp_path):
    runs = nights(tmp_path, [1] * 3, matrix={"nodes": ["1", "2"]})
    paths = [each.path for each in runs]
    fail_launch(runs[-1], 1, 1, 0, "The disk is full.")
    assert not read_trend(paths).alerts
    fail_launch(runs[-1], 1, 2, 0, "The disk is full.")
    assert [each.point for each in read_trend(paths).missing] == [{"nodes": "2"}] * 2
    for number in (1, 2):
        fail_launch(runs[-1], 0, number, 0, "The disk is full.")
    done = trend(tmp_path)
    assert done.returncode == 1
    assert "night-2, has no valid measurement" in done.stdout
    assert "The disk is full." in done.stdout


def test_three_unfinished_runs_in_a_row_are_an_alert(tmp_path):
    paths = [
        each.path for each in nights(tmp_path, [1]) + nights(tmp_path, [1] * 3, 1, rounds_done=1)
    ]
    assert [read_trend(paths[:count]).alerts for count in (3, 4)] == [False, True]


def test_imported_runs_go_by_the_time_that_they_state(tmp_path):
    text = (Path(__file__).parent / "importing/cases/stonewall-write.txt").read_text()
    for day in (3, 12, 1):
        log = tmp_path / f"{day}.log"
        log.write_text(
            re.sub("Began.*", f"Began               : Wed Jan {day:2} 02:00:00 2025", text)
        )
        import_results([log], RunDirectory(tmp_path / f"night-{day}"))
    found = read_trend(list(tmp_path.glob("night-*")))
    assert [each.time.date().isoformat() for each in found.runs] == [
        f"2025-01-{day:02}" for day in (1, 3, 12)
    ]


def test_no_usable_run_is_bad_input(tmp_path):
    (tmp_path / "night-0").mkdir()
    done = trend(tmp_path)
    assert (done.returncode, "not a run directory" in done.stderr) == (2, True)
