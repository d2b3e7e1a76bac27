"""Whatever a recipe asks for is either done or refused by name."""

import re

import pytest
from recipe_files import OWN_STEP, SHIPPED_STEP, planned, write_site, write_study
from support import iorig

from iorig.model.errors import InputError

FILESET = '<fileset name="files"><prepare>touch {}/ran</prepare></fileset>'
STEP_OF_STORED_RUNS = """<step name="launch" active="'$skip'.lower() not in ('true', '1')">
<use>study</use><use from="platform.xml">site</use>
<do>cat >launch.sh &lt;&lt;'END_OF_LAUNCH'
set -e
$prologue
scratch="$scratch"
IORIG_ENGINE=$${IORIG_ENGINE:-$$(command -v ior || command -v iorig-bench)}
IORIG_DATA=$$(mktemp -d "$${scratch:-$$PWD}/data.XXXXXX")
export IORIG_ENGINE IORIG_DATA
trap 'rm -rf "$$IORIG_DATA"' EXIT
$prepare
$command
END_OF_LAUNCH
$allocate bash launch.sh</do></step>"""


def refusal(recipe, **options):
    with pytest.raises(InputError) as raised:
        planned(recipe, **options)
    return str(raised.value)


def arms(recipe, **options):
    return [each.arm for each in planned(recipe, **options).configurations()]


@pytest.mark.parametrize(
    ("element", "attribute"),
    [("step", name) for name in ("iterations", "cycles", "depend", "work_dir", "shared")]
    + [("step", name) for name in ("suffix", "max_async", "procs", "do_log_file")]
    + [("do", name) for name in ("active", "stdout", "stderr", "work_dir", "shared")]
    + [("do", name) for name in ("done_file", "error_file", "break_file")]
    + [("parameter", "update_mode"), ("parameter", "selection"), ("benchmark", "file_path_ref")],
)
def test_an_attribute_that_only_jube_would_act_on_is_refused(tmp_path, element, attribute):
    recipe = write_study(tmp_path, step=OWN_STEP)
    recipe.write_text(re.sub(f"<{element}\\b", f'<{element} {attribute}="3"', recipe.read_text()))
    line = {"benchmark": 2, "parameter": 4}.get(element, 7)
    assert f'study.xml:{line}: <{element} {attribute}="3"> is not supported' in refusal(recipe)


def step_with(text):
    return {"step": OWN_STEP.replace("<do>$command</do>", text)}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (step_with("<do>export A=1</do><do>$command</do>"), ":7: `export A=1` in <do>"),
        (step_with("<do>$command -Y</do>"), ":7: `$command -Y` in <do>"),
        (step_with("<do>$command</do><do>$command</do>"), ":7: `$command` in <do>"),
        (step_with("<do>$command</do><do>$prepare</do>"), ":7: `$prepare` in <do>"),
        ({"step": STEP_OF_STORED_RUNS.replace("set -e", "ulimit -n 9")}, "`ulimit -n 9` in <do>"),
        ({"step": SHIPPED_STEP + '<step name="more"/>'}, ":7: a second <step>"),
        ({"top": '<benchmark name="first" outpath="out"/>'}, ":2: a second <benchmark>"),
        ({"top": '<fileset name="f"/>'}, ":1: <fileset> is not supported"),
        ({"step": SHIPPED_STEP + '<substituteset name="s"/>'}, ":7: <substituteset> is not"),
        ({"top": "<selection><tag>full</tag></selection>"}, ":1: selecting the tag full"),
        ({"top": '<include-path tag="full">a</include-path>'}, '<include-path tag="full">'),
        ({"parameters": '<parameter name="a">$jube_wp_abspath</parameter>'}, ":5: $jube_wp_abs"),
        ({"parameters": '<parameter name="a">${jube_wp_id}</parameter>'}, ":5: $jube_wp_id is"),
        ({"parameters": '<parameter name="a" export="yes"/>'}, 'would ignore export="yes"'),
        ({"parameters": '<parameter name="a" type="integer"/>'}, 'would ignore type="integer"'),
        ({"parameters": '<parameter name="a" exprot="true"/>'}, "Did you mean 'export'?"),
        ({"parameters": '<parameter name="a" tag="!ful"/>'}, "no scale 'ful'. Did you mean"),
        ({"parameters": '<parameter name="fsync"/>1'}, ":5: JUBE would ignore the text '1'"),
        ({"parameters": '<parameter name="a">1<b/>2</parameter>'}, "so <b> would be lost"),
        ({"parameters": '<paramter name="a"/>'}, "no element 'paramter'. Did you mean"),
        ({"top": '<parameterset name="a" initwith="b"/>'}, ":1: no attribute 'initwith'"),
        ({"step": OWN_STEP.replace("<step", '<step iteration="3"')}, "mean 'iterations'?"),
        ({"step": OWN_STEP.replace("<use", '<use form="a.xml"')}, "no attribute 'form'"),
        ({"step": SHIPPED_STEP.replace("path=", "pth=")}, ":7: no attribute 'pth'"),
        ({"step": SHIPPED_STEP.replace('"step"', '"steps"')}, ':7: path="steps" finds nothing'),
        ({"step": SHIPPED_STEP.replace('"step"', '"step["')}, ':7: path="step[" finds nothing'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_be_ignored_is_named_with_its_line(tmp_path, parts, message):
    assert message in refusal(write_study(tmp_path, **parts))


def test_a_fileset_of_the_site_is_refused_only_where_it_is_used_and_never_run(tmp_path):
    site = write_site(tmp_path, sets=FILESET.format(tmp_path))
    assert arms(write_study(tmp_path), site=site) == ["a", "b"]
    using = step_with('<use from="platform.xml">site, files</use><do>$command</do>')
    message = refusal(write_study(tmp_path, **using), site=site)
    assert re.search(r"platform.xml:\d+: <fileset> is not supported", message)
    assert not (tmp_path / "ran").exists()


def test_a_construct_is_found_in_an_include(tmp_path):
    (tmp_path / "steps.xml").write_text('<jube>\n<step name="launch" cycles="2"/></jube>')
    recipe = write_study(tmp_path, step='<include from="steps.xml" path="*"/>')
    assert 'steps.xml:2: <step cycles="2">' in refusal(recipe)


@pytest.mark.parametrize(
    "step",
    [
        STEP_OF_STORED_RUNS,
        SHIPPED_STEP + '<include from="common/results.xml" path="*"/>',
        OWN_STEP.replace("<step", '<step iterations="1"').replace("$command", "${command}"),
    ],
    ids=["stored", "results", "own"],
)
def test_what_changes_no_launch_is_allowed_and_the_site_is_used(tmp_path, step):
    commands = [each.command for each in planned(write_study(tmp_path, step=step)).configurations()]
    assert ["mpirun -np 1 " in command for command in commands] == [True, True]


def test_an_inactive_step_and_a_selected_tag_are_honoured(tmp_path):
    recipe = write_study(
        tmp_path,
        '<parameter name="arm" tag="wide">a,b,c</parameter>',
        OWN_STEP.replace("<step", "<step active=\"'$arm' != 'b'\""),
        "<selection><tag>wide</tag></selection>",
    )
    assert arms(recipe) == ["a", "c"]


def test_setting_a_parameter_that_is_not_used_is_refused(tmp_path):
    recipe = write_study(tmp_path, '<parameter name="depth" tag="full">1</parameter>')
    with pytest.raises(InputError, match="--set depth would change nothing"):
        planned(recipe, "depth=2")


YAML = "name: study\noutpath: out\nstep:\n  name: launch\n  do: ior\n"
ORDINARY = """<jube><benchmark name="ior" outpath="out">
<parameterset name="settings" {}><parameter name="command">ior -a $api</parameter></parameterset>
<fileset name="files"/><step name="run"><use>settings</use><do>$command</do></step>
</benchmark></jube>"""


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("study.yaml", YAML, "is YAML"),
        ("study.YML", "{name: study}", "is YAML"),
        ("study.jube", YAML, "is YAML"),
        ("study.xml", ORDINARY.format(""), "is not a recipe"),
        ("study.xml", ORDINARY.format('init_with="elsewhere.xml"'), "is not a recipe"),
    ],
    ids=range(5),
)
def test_another_kind_of_jube_file_is_sent_to_jube_and_import(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    assert re.search(f"{name} {cause}.*`jube run`.*`iorig import`", refusal(tmp_path / name))


@pytest.mark.parametrize("depth", [2000, 100_000])
def test_deep_nesting_is_an_error_with_its_line(tmp_path, depth):
    recipe = write_study(tmp_path, "<a>" * depth + "</a>" * depth)
    assert "study.xml:5: elements are nested more than 50" in iorig("plan", recipe, status=2).stderr


def test_a_file_that_includes_itself_is_an_error(tmp_path):
    (tmp_path / "loop.xml").write_text('<jube><include from="loop.xml" path="*"/></jube>')
    recipe = write_study(tmp_path, '<include from="loop.xml" path="*"/>')
    assert "study.xml" in refusal(recipe)
