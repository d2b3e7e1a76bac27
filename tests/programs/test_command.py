"""Recipes on common/command.xml, through iorig and through a bare JUBE."""

import csv
import json
import subprocess
from xml.sax.saxutils import escape

import pytest
from support import CHECKOUT, exported, iorig, iorig_json, write_recipe

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.program import LaunchOutput
from iorig.planning.experiment import ExperimentSpec, plan_experiment

TOOK = '<pattern name="took" type="float" unit="s">took $jube_pat_fp</pattern>'


def recipe(folder, command, patterns=TOOK, more="", **parameters):
    parameters = {"arm": "old,new", "baseline": "old", "metric": "took"} | parameters
    lines = "".join(f'<parameter name="{k}">{v}</parameter>\n' for k, v in parameters.items())
    path = folder / "mine.xml"
    path.write_text(f"""<jube><benchmark name="mine" outpath="out">
<parameterset name="study" init_with="common/command.xml:command">
{lines}<parameter name="command" separator="|||">{escape(command)}</parameter>
</parameterset>
<patternset name="metrics">{patterns}</patternset>
<include from="common/command.xml" path="step"/>{more}
</benchmark></jube>""")
    return path


def run(path, *more, rounds=1, **options):
    places = ["--out", path.parent / "run", "--scratch", path.parent / "scratch"]
    return iorig("run", path, *places, f"--rounds={rounds}", "--no-report", *more, **options)


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def planned(path):
    return next(
        plan_experiment(ExperimentSpec(str(path)), registry.programs()).plan.configurations()
    )


def test_two_builds_are_judged_by_their_own_figure(tmp_path):
    for arm, seconds in (("old", 2), ("new", 3)):
        script(tmp_path / f"app-{arm}", f'test -d "$1" && echo took {seconds}; echo by {arm} >&2')
    builder = '<pattern name="builder">by $jube_pat_wrd</pattern>'
    run(recipe(tmp_path, f'$launcher {tmp_path}/app-$arm "$$IORIG_DATA"', TOOK + builder), rounds=8)

    assert {
        (row["arm"], row["access"], row["metric"], float(row["value"]), row["unit"], row["builder"])
        for row in exported(tmp_path / "run")
    } == {("old", "run", "took", 2, "s", "old"), ("new", "run", "took", 3, "s", "new")}
    (verdict,) = iorig_json("report", tmp_path / "run")["verdicts"]
    assert (verdict["verdict"], verdict["ratio"]) == ("slower", pytest.approx(1.5))
    stack = json.loads((tmp_path / "run/manifest.json").read_text())["stack"]
    assert stack["engine"] is None
    assert {each["path"] for each in stack["executables"]} == {
        f"{tmp_path}/app-{arm}" for arm in ("old", "new")
    }


def test_values_are_those_of_a_bare_jube(tmp_path):
    output = "t 1.5\nt -2e1 old\r\nt 7.\nn 3.9 4\nbegin\nx\n12 end\nt oops\n"
    patterns = {
        "t": ('type="float"', "^t $jube_pat_wrd"),
        "fp": ('type="float"', "t$jube_pat_bl$jube_pat_fp $arm$"),
        "whole": ('type="int"', r"n ([\d.]+) $jube_pat_int"),
        "far": ('type="int" dotall="true"', r"begin.*?(\d+) end"),
        "bare": ('type="float"', r"\d+\.\d"),
        "absent": ('type="float" default="9"', "never $jube_pat_fp"),
        "other": ('type="float" tag="full"', "t $jube_pat_fp"),
    }
    elements = "".join(f'<pattern name="{k}" {a}>{r}</pattern>' for k, (a, r) in patterns.items())
    suffixes = ["", "_first", "_last", "_min", "_max", "_sum", "_sum2", "_avg", "_std", "_cnt"]
    names = [name + suffix for name in list(patterns)[:-1] for suffix in suffixes]
    columns = "".join(f"<column>{name}</column>" for name in names)
    table = (
        '<analyser name="a"><use>metrics</use><analyse step="launch"><file>stdout</file></analyse>'
        f'</analyser><result><use>a</use><table name="r" style="csv">{columns}</table></result>'
    )
    (tmp_path / "output").write_bytes(output.encode())
    path = recipe(tmp_path, f"cat {tmp_path}/output", elements, table, arm="old", metric="t")
    places = ["--include-path", CHECKOUT / "recipes", CHECKOUT / "sites/local"]
    subprocess.run(["jube", "run", path, "-e", *places], check=True, capture_output=True)
    said = subprocess.check_output(["jube", "result", "-a", tmp_path / "out"], text=True)
    (theirs,) = csv.DictReader(line for line in said.splitlines() if "," in line)

    configuration = planned(path)
    assert "other" not in {each.name for each in configuration.patterns}
    for name in names:
        configuration.parameters["metric"] = name
        launch = LaunchOutput(configuration=configuration, stdout=output)
        (reading,) = registry.programs()["command"].read(launch)
        assert reading.values[name] == pytest.approx(float(theirs[name])), name


def test_wall_time_is_the_commands_alone(tmp_path):
    # Neither `prepare` counts, nor a process that keeps the pipes open.
    path = recipe(tmp_path, "sleep 30 & true", "", metric="", prepare="sleep 0.5", arm="old")
    run(path, rounds=3)
    rows = exported(tmp_path / "run")
    assert {row["metric"] for row in rows} == {"wall_s"}
    assert 0 < min(float(row["value"]) for row in rows) < 0.25


def test_the_exit_status_decides(tmp_path):
    said = run(recipe(tmp_path, "echo took 1 ERROR; test $arm = old"), status=1).stderr
    assert "new" in said
    assert "exited with 1" in said
    status = iorig_json("status", tmp_path / "run")
    assert (status["done"], status["failed"]) == (1, 1)
    assert [row["arm"] for row in exported(tmp_path / "run")] == ["old"]


def test_a_pattern_that_misses_stops_the_run_until_it_is_corrected(tmp_path):
    command = f"echo $arm >>{tmp_path}/log; echo $arm took 4"
    for regex, launches in (("lasted", 1), ("^{first} took", 3)):
        first = (tmp_path / "log").read_text().strip() if launches > 1 else ""
        wrong = TOOK.replace(">took", f">{regex.format(first=first)}")
        said = run(recipe(tmp_path, command, wrong), rounds=5, status=2).stderr
        assert "matches nothing" in said
        assert " took 4\n" in said
        assert len((tmp_path / "log").read_text().split()) == launches
    run(recipe(tmp_path, command), rounds=5)
    assert iorig_json("status", tmp_path / "run")["done"] == 10


def test_a_resume_refuses_another_build(tmp_path):
    script(tmp_path / "app", "echo took 1")
    path = recipe(tmp_path, "X=1 ./app", directory=tmp_path)
    run(path)
    script(tmp_path / "app", "echo took 2")
    assert f"SHA-256 of {tmp_path}/app" in run(path, rounds=2, status=2).stderr
    script(tmp_path / "app", "echo took 1")
    run(path, rounds=2)
    assert {row["value"] for row in exported(tmp_path / "run")} == {"1.0"}


def test_a_rebuild_during_the_run_stops_it(tmp_path):
    script(tmp_path / "app", "echo took 1")
    script(tmp_path / "next", "echo took 2")
    script(tmp_path / "rebuild", "if [ -e seen ]; then cp next app; fi; touch seen")
    path = recipe(tmp_path, "./app", directory=tmp_path, prepare="./rebuild", arm="old")
    assert "app has changed since this run began" in run(path, rounds=3, status=2).stderr
    assert [row["value"] for row in exported(tmp_path / "run")] == ["1.0"]


@pytest.mark.parametrize(
    ("patterns", "parameters", "message"),
    [
        (TOOK + '<pattern name="ms" mode="python">$took * 1000</pattern>', {}, "'ms' is a derived"),
        (TOOK.replace('type="float"', ""), {}, 'needs type="float"'),
        (TOOK.replace("_fp", "_float"), {}, "jube_pat_float"),
        (TOOK.replace("took $", "(took $"), {}, "not a regular expression"),
        (TOOK, {"metric": "tok"}, "took"),
        (TOOK, {"metric": "", "better": "higher"}, "wall time is judged"),
    ],
)
def test_what_cannot_be_judged_is_refused_by_name(tmp_path, patterns, parameters, message):
    with pytest.raises(InputError, match=message):
        planned(recipe(tmp_path, "true", patterns, **parameters))


def test_a_pattern_that_is_not_judged_gets_a_word(tmp_path):
    assert "wall time is judged" in iorig("plan", recipe(tmp_path, "true", metric="")).stderr
    path = write_recipe(tmp_path / "plain.xml")
    path.write_text(
        path.read_text().replace("<step", f'<patternset name="p">{TOOK}</patternset><step')
    )
    assert "common/command.xml" in iorig("plan", path).stderr
