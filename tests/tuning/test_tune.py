"""`iorig tune`, on programs that print a time which follows from their settings."""

import json
import os
import signal
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import pytest
from support import exported, iorig, iorig_json, wait_until

from iorig import read_verdicts

# The time is 100 less `gain`, with up to 2 of noise. The launch's name seeds the noise, as a race
# is now and then misled by it. test_race.py bounds how often.
NOISE = '$$(basename "$$PWD" | cksum | cut -d" " -f1) % 3'
PRINT_TIME = f'echo "took $$((100 - gain + {NOISE})) s"'


def recipe(folder, script, parameters=""):
    path = folder / "app.xml"
    path.write_text(f"""<jube><benchmark name="app" outpath="out">
<parameterset name="study" init_with="common/command.xml:command">
  <parameter name="arm">app</parameter><parameter name="baseline">app</parameter>
  <parameter name="metric">took_s</parameter>
  <parameter name="command" separator="|||">gain=0; {escape(script)}; {PRINT_TIME}</parameter>
  {parameters}
</parameterset>
<patternset name="metrics">
  <pattern name="took_s" type="float" unit="s">took $jube_pat_fp</pattern>
</patternset>
<include from="common/command.xml" path="step"/>
</benchmark></jube>""")
    return path


def variables_after(run):
    script = f'set -eu; cd /; . "{run}/settings.sh"; env -0'
    environment = {"PATH": os.environ["PATH"], "HOME": str(run.parent)}
    printed = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, check=True)
    variables = dict(each.split("=", 1) for each in printed.stdout.decode().split("\0") if each)
    shells_own = {"PATH", "HOME", "PWD", "OLDPWD", "SHLVL", "_"}
    return {name: value for name, value in variables.items() if name not in shells_own}


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """BUFFER and `chunk` matter, COLOUR does not, and some values cannot run."""
    folder = tmp_path_factory.mktemp("tuned")
    script = """case $$BUFFER in "it's, big") gain=40;; small) gain=10;; broken) exit 3;;
        silent) exit;; esac; gain=$$((gain + 10 * $chunk))"""
    parameters = """<parameter name="chunk" type="int">1</parameter>
        <parameter name="skip" mode="python">$chunk == 4</parameter>
        <parameter name="refuse" mode="python">"5 is too many" if $chunk == 5 else ""</parameter>"""
    over = [r"env.BUFFER=small,it's\, big,broken,silent", "chunk=1,3,4,5", "env.COLOUR=red"]
    options = [f"--over={each}" for each in over]
    run, options = folder / "run", [*options, "--set=env.API_TOKEN=hunter2-is-secret"]
    return run, iorig_json("tune", recipe(folder, script, parameters), *options, "--out", run)


def test_the_winner_is_confirmed_less_its_passenger(tuned):
    _, answer = tuned
    assert answer["best"] == {"env.BUFFER": "it's, big", "chunk": "3"}
    assert answer["verdict"] == "faster"
    assert 0.3 < answer["low"] <= answer["ratio"] <= answer["high"] < 0.4
    assert answer["needs_change"] == ["chunk"]


def test_only_fresh_rounds_give_the_ratio(tuned):
    run, answer = tuned
    rows = [row for row in exported(run) if int(row["round"]) in answer["confirmation_rounds"]]
    times = {(row["round"], row["arm"] == "defaults"): float(row["value"]) for row in rows}
    ratios = [times[n, False] / times[n, True] for n, is_default in times if is_default]
    assert len(rows) == 2 * len(ratios) == 12
    assert min(ratios) <= answer["ratio"] <= max(ratios)
    assert answer["launches"] == len(list(run.glob("launches/*/round-*")))


def test_what_is_skipped_refused_or_fails_drops_out(tuned):
    run, answer = tuned
    reasons = {
        label.removeprefix("env.BUFFER=").removesuffix(" env.COLOUR=red"): reason
        for label, reason in answer["dropped"].items()
    }
    assert reasons["small chunk=4"] == "the recipe skips it"
    assert reasons["small chunk=5"] == "5 is too many"
    assert "3" in reasons["broken chunk=3"]
    assert "matches nothing" in reasons["silent chunk=3"]
    status = iorig_json("status", run, "--wait")
    assert (status["failed"], status["pending"]) == (8, 0)


def test_the_script_sets_the_winner_and_names_what_it_cannot(tuned):
    run, _ = tuned
    assert variables_after(run) == {"BUFFER": "it's, big"}
    assert "NOT SET HERE: chunk=3, in place of 1." in (run / "settings.sh").read_text()


def test_report_and_resume_give_the_tunings_answer(tuned, tmp_path):
    run, answer = tuned
    assert iorig_json("report", run) == iorig_json("resume", run) == answer
    assert "verdicts" not in answer
    assert read_verdicts(run) == []
    text = iorig("report", run, "--format=markdown", "--figures", tmp_path).stdout
    for title in ("The confirmation", "Which settings mattered", "The race"):
        assert title in text
    assert len(list(tmp_path.glob("*.pdf"))) == 3
    assert "decided by took_s" in iorig("report", run, "--metric=wall_s", status=2).stderr
    for command in (["compare", run], ["plan"], ["trend"]):
        assert "is a tuning" in iorig(*command, run, status=2).stderr


@pytest.mark.parametrize("options", [[], ["--anonymous"]])
def test_a_bundle_has_the_answer_and_the_script(tuned, tmp_path, options):
    run, answer = tuned
    iorig("bundle", run, *options, "--out", tmp_path / "tuned.tar.gz")
    with tarfile.open(tmp_path / "tuned.tar.gz") as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    (copy,) = (tmp_path / "unpacked").iterdir()
    assert variables_after(copy) == {"BUFFER": "it's, big"}
    assert not any(b"hunter2" in each.read_bytes() for each in copy.rglob("*") if each.is_file())
    assert iorig_json("report", copy)["ratio"] == answer["ratio"]


def test_with_no_gain_the_defaults_stay(tmp_path):
    app = recipe(tmp_path, '[ -z "$$MODE" ] || gain=-20')
    said = iorig("tune", app, "--over=env.MODE=a,b", "--control", "--out", tmp_path / "run").stdout
    assert "Keep the defaults" in said
    answer = iorig_json("report", tmp_path / "run")
    assert (answer["best"], answer["verdict"]) == ({}, "slower")
    assert variables_after(tmp_path / "run") == {}


def test_one_setting_serves_every_point_for_the_same_amount_of_data(tmp_path):
    """Size 1 ends soonest, as it moves least. Size 2 is best at the point that takes longest."""
    script = "gain=$$((100 - $size * ($load == 1 ? 8 * $size : ($size == 2 ? 20 : 40))))"
    parameters = """<parameter name="load">1,2</parameter><parameter name="size">4,3</parameter>
        <parameter name="point" separator="|||">load size</parameter>
        <parameter name="bytesPerLaunch">${size}m</parameter>"""
    app = recipe(tmp_path, script, parameters)
    answer = iorig_json("tune", app, "--over=size=1,2", "--out", tmp_path / "run")
    assert answer["best"] == {"size": "2"}
    assert answer["ratio"] == pytest.approx((64 + 80) / (128 + 160), abs=0.03)
    assert "all its 2 points" in answer["answer"]["method"]
    assert "the first value, 4, counts as its own" in answer["answer"]["method"]


def test_it_resumes_after_a_kill_with_no_answer_meanwhile(tmp_path):
    run, stop = tmp_path / "run", tmp_path / "stop"
    script = f"""gain=$${{GAIN:-0}}; case $$PWD in */round-3.1-*) touch {stop}; sleep 60;; esac"""
    command = ["tune", recipe(tmp_path, script), "--over=env.GAIN=29,30,31,5", "--out", run]
    with subprocess.Popen(["iorig", *map(str, command)], stderr=subprocess.DEVNULL) as tuning:
        wait_until(stop.exists)
        tuning.send_signal(signal.SIGKILL)
    halfway = iorig_json("report", run)
    assert (halfway["finished"], halfway["best"]) == (False, {})
    assert variables_after(run) == {}
    first = json.loads(next(run.glob("launches/*/round-1.1-arm-0/outcome.json")).read_text())

    assert iorig_json(*command)["best"]["env.GAIN"] in ("29", "30", "31")
    assert not list(run.glob("launches/*/round-1.2-*"))
    assert first["stage"] == "race"
    assert "different experiment" in iorig(*command, "--over=env.GAIN=9", status=2).stderr


def test_a_budget_bounds_the_launches(tmp_path):
    run, values = tmp_path / "run", ",".join(map(str, range(20, 60)))
    app = recipe(tmp_path, "gain=$${GAIN:-0}; sleep 0.1")
    answer = iorig_json("tune", app, f"--over=env.GAIN={values}", "--budget=3s", "--out", run)
    outcomes = [json.loads(each.read_text()) for each in run.glob("launches/*/*/outcome.json")]

    assert answer["untried"]
    assert len(outcomes) <= 30


def test_a_candidate_that_hangs_does_not_take_the_budget(tmp_path):
    app = recipe(tmp_path, "gain=$${GAIN:-0}; [ $$gain != 1 ] || sleep 600")
    # On a busy disk, syncing the launches' output would use up the budget too.
    with TemporaryDirectory(dir="/dev/shm") as memory:
        run = Path(memory, "run")
        options = ["--over=env.GAIN=1,30", "--budget=30s", "--no-report", "--out", run]
        assert "3 launches in this round" in iorig("tune", app, *options).stderr
        assert variables_after(run) == {"GAIN": "30"}
        assert "share of the budget" in iorig_json("report", run)["dropped"]["env.GAIN=1"]


def test_failing_defaults_stop_it_until_it_is_resumed(tmp_path):
    app = recipe(tmp_path, f"gain=$${{GAIN:-0}}; [ $$gain != 0 -o -e {tmp_path}/fixed ] || exit 1")
    said = iorig("tune", app, "--over=env.GAIN=30,10", "--out", tmp_path / "run", status=1).stdout
    assert "A launch of the defaults failed" in said
    (tmp_path / "fixed").touch()
    assert iorig_json("resume", tmp_path / "run")["best"] == {"env.GAIN": "30"}


def test_it_takes_the_recipe_that_versus_left(tmp_path):
    commands = ["echo 100", "echo $((90 - ${GAIN:-0} + RANDOM % 2))"]
    naming = ["--name=old", "--name=new", r"--metric=(\d+)"]
    iorig("versus", *commands, *naming, "--rounds=1", "--out", tmp_path / "versus")
    options = ["--set=baseline=new", "--over=env.GAIN=10,45", "--out", tmp_path / "run"]
    answer = iorig_json("tune", tmp_path / "versus", *options)
    assert answer["ratio"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("over", "message"),
    [
        (["chunk"], "write it as NAME=VALUE"),
        (["chunks=1,2"], "chunk"),
        (["chunk=1,x"], "--over chunk: 'x' is not a whole number"),
        (["chunk=1"], "launches the same command as the defaults"),
        (["metric=wall_s"], "Give it with --set"),
        ([f"env.{name}=1,2,3,4" for name in "ABCD"], "256 combinations are past the limit"),
        ([], "nothing to propose"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, over, message):
    app = recipe(tmp_path, "gain=$chunk", '<parameter name="chunk" type="int">1</parameter>')
    options = [f"--over={each}" for each in over]
    assert message in iorig("tune", app, *options, "--out", tmp_path / "run", status=2).stderr
    assert not (tmp_path / "run").exists()
