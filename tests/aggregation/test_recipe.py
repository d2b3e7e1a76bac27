import csv

from support import iorig, iorig_json

RECIPE = "collective-aggregation"


def test_every_arm_runs_as_what_it_is_called(tmp_path):
    arms = ["romio-1", "ompio", "ring-2"]
    settings = [f"arm={','.join(arms)}", "regionCount=512", "repetitions=1"]
    flags = [word for setting in settings for word in ("--set", setting)]
    iorig("run", RECIPE, "--out", tmp_path / "run", "--rounds", 1, "--no-report", *flags)
    rows = list(csv.DictReader(iorig("export", tmp_path / "run").stdout.splitlines()))
    assert sorted((row["arm"], row["access"], row["engine"]) for row in rows) == sorted(
        (arm, access, "hpio") for arm in arms for access in ("write", "read")
    )
    texts = [path.read_text() for path in (tmp_path / "run").rglob("std*") if path.is_file()]
    summaries = [
        line for text in texts for line in text.splitlines() if "iorig-aggregation:" in line
    ]
    assert len(summaries) == 2
    assert all("took 1, passed on 0; aggregators 2, nodes 1, order ring" in s for s in summaries)


def test_the_testbed_scale_crosses_arms_with_layouts():
    plan = iorig_json("plan", RECIPE, "--scale", "testbed")
    assert plan["configurations"] == 8 * 2
    assert plan["bytes_per_pass"] == 8 * 2 * 12 * 8192 * 256


def test_an_unknown_arm_is_refused():
    done = iorig("plan", RECIPE, "--set", "arm=romio-1,spiral-4", status=2)
    assert "the arm spiral-4 is unknown" in " ".join(done.stderr.split())
