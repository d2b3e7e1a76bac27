import os
import shutil
import sysconfig

import pytest
from support import CHECKOUT, iorig, iorig_json, write_recipe

from iorig import registry
from iorig.model.errors import InputError
from iorig.planning import jube
from iorig.planning.catalogue import shipped_recipes, shipped_sites
from iorig.planning.experiment import ExperimentSpec, plan_experiment

GIB = 2**30


def test_the_full_scale_is_the_published_matrix():
    plan = iorig_json("plan", "pdi-overhead", "--scale", "full")
    assert next(iter(plan)) == "bytes_total"
    assert plan["configurations"] == 240
    assert plan["bytes_per_pass"] == 5292 * GIB
    # One node holds a 21st of the bytes, and the rest is skipped.
    assert (plan["skipped"], plan["jobs"], plan["peak_bytes"]) == (192, 1, 16 * GIB)
    for cost, rounds in ((plan, 20), (plan["least"], 4)):
        assert (cost["bytes_total"], cost["launches"]) == (252 * GIB * 3 * rounds, 48 * rounds)
        assert cost["wall_s"] == pytest.approx((48 * 0.5 + 2 * 252 * 3 * 1.024) * rounds, abs=0.1)
    assert plan["node_hours"] is None
    assert "cannot hold 192 of the 240" in plan["warnings"][0]


def test_a_site_with_a_peak_gives_node_hours(tmp_path):
    platform = (CHECKOUT / "sites/local/platform.xml").read_text()
    (tmp_path / "platform.xml").write_text(platform.replace('_s"/>', '_s">1024</parameter>'))
    plan = iorig_json("plan", "pdi-overhead", "--site", tmp_path, "--keep", "--rounds", 2)
    assert plan["node_hours"] == pytest.approx(2 * plan["bytes_total"] / GIB / 3600)
    assert plan["peak_bytes"] == 2 * plan["bytes_per_pass"]
    bounded = ["plan", "pdi-overhead", "--site", tmp_path, "--scale", "full", "--budget", "1h"]
    bounded += ["--set", "nodes=1"]  # The site skips the rest, which JUBE is slow to expand.
    assert iorig_json(*bounded)["node_hours"] == 1
    assert "of which about 2.3 fit the budget" in iorig(*bounded).stdout


@pytest.mark.parametrize("site", sorted(shipped_sites().keys() - {"local"}))
def test_the_main_recipe_expands_for_every_site(site):
    plan = plan_experiment(
        ExperimentSpec("pdi-overhead", site, settings={"scale": "testbed"}), registry.programs()
    ).plan
    assert [point.nodes for point in plan.points] == [1, 1, 2, 2, 4, 4]


def test_recipes_lists_each_study_with_its_question():
    lines = iorig("recipes").stdout.splitlines()
    assert [line.split()[0] for line in lines] == list(shipped_recipes())
    assert all(line.endswith("?") for line in lines)


def test_values_are_read_as_people_type_them_and_sweeps_join_the_point():
    typed = ["transferSize= 128KiB, 131072,1M,", "fsync=No,TRUE", "arm=pdi", "taskspernode=02"]
    experiment = plan_experiment(
        ExperimentSpec("PDI-Overhead", assignments=typed), registry.programs()
    )
    assert experiment.manifest.settings.overrides == {
        "api": "PDI",
        "fsync": "0,1",
        "taskspernode": "2",
        "transferSize": "128k,1m",
    }
    commands = {each.label: each.configurations[0].command for each in experiment.plan.points}
    assert len(commands) == 4
    assert " -e " in commands["fsync=1;nodes=1;taskspernode=2;transferSize=128k"]
    assert " -e " not in commands["fsync=0;nodes=1;taskspernode=2;transferSize=128k"]


def test_direct_io_and_striping_reach_both_arms_alike():
    typed = ["directIO=1", "stripeSize=4m", "filePerProc=0", "transferSize=1m", "taskspernode=1"]
    (point,) = plan_experiment(
        ExperimentSpec("pdi-overhead", assignments=typed), registry.programs()
    ).plan.points
    for each in point.configurations:
        assert f"--{each.arm.lower()}.odirect" in each.command
        assert " -F " not in each.command
        assert each.prepare.endswith(" stripe 0 4m")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pdi-overhed"], "Did you mean 'pdi-overhead'?"),
        (["nowhere/recipe.xml"], "there is no recipe file"),
        (["~no-such-user/recipe.xml"], "there is no recipe file"),
        (["pdi-overhead", "--site", "locl"], "Did you mean 'local'?"),
        (["pdi-overhead", "--scale", "ful"], "Did you mean 'full'?"),
        (["pdi-overhead", "--set", "transfersize=1m"], "Did you mean 'transferSize'?"),
        (["pdi-overhead", "--set", "transferSize"], "NAME=VALUE"),
        (["pdi-overhead", "--set", "transferSize="], "give a value"),
        (["pdi-overhead", "--set", "transferSize=1.5m"], "'1.5m' is not a size"),
        (["pdi-overhead", "--set", "transferSize=1001"], "multiple of 8"),
        (["pdi-overhead", "--set", "nodes=1;2"], "Separate values by commas"),
        (["pdi-overhead", "--set", "nodes=0"], "below the least"),
        (["pdi-overhead", "--set", "collective=1"], "mpiio-vs-hdf5"),
        (["pdi-overhead", "--set", "tasks=4"], "set nodes and taskspernode"),
        (["pdi-overhead", "--set", "api=HDF5"], "not one of POSIX, PDI"),
        (["pdi-overhead", "--set", "pdiConfig=none.yml"], "there is no file none.yml"),
        (["pdi-overhead", "--set", "baseline=$(reboot)"], "'$' in '$(reboot)'"),
        (["pdi-overhead", "--set", "baseline=a\x01"], "control character"),
        (
            ["pdi-overhead", "--set", "scheduler=pbs"],
            "no scheduler 'pbs'. Choose from: local",
        ),
        (["pdi-overhead", "--margin", "nan"], "0 or more"),
        (
            ["pdi-overhead", "--set", "nodes=" + ",".join(map(str, range(1, 5002)))],
            "limit of 5,000",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_named(arguments, message):
    done = iorig("plan", *arguments, status=2)
    assert message in done.stderr
    assert not done.stdout


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (">a,b<", ">a<b<", "recipe.xml:4:"),
        (">true<", ">echo $sise<", "recipe.xml:7: no parameter 'sise'. Did you mean 'size'?"),
        ('name="size"', 'name="size" tpye="int"', "recipe.xml:8: no attribute 'tpye'"),
        ('name="size">1', 'name="size" mode="python">1/0', "recipe.xml:8: JUBE cannot expand"),
        ('from="platform.xml"', 'from="gone.xml"', "recipe.xml:10: the included file 'gone.xml'"),
        ('name="baseline"', 'name="base"', "'baseline' is missing"),
        ('name="size">1', 'name="size">1,2', "an arm occurs twice"),
        ('name="size">1', 'name="refuse">Not so.', "Not so."),
        ('name="size">1', 'name="skip">True', "every combination is skipped"),
        ('name="point"><', 'name="point">sizes<', "`point` names 'sizes'"),
        ("<jube>", "<jube>" + " " * 2**20, "larger than 1 MiB"),
        ("<jube>", '<?xml version="1.0" encoding="klingon"?><jube>', "Save the file as UTF-8"),
    ],
    ids=range(12),
)
def test_a_broken_recipe_gives_file_place_and_cause(tmp_path, before, after, message):
    recipe = write_recipe(tmp_path / "recipe.xml", size=1)
    recipe.write_text(recipe.read_text().replace(before, after))
    assert message in iorig("plan", recipe, status=2).stderr


def test_expansion_has_a_time_limit(tmp_path):
    recipe = write_recipe(tmp_path / "recipe.xml", slow="sleep 500")
    recipe.write_text(recipe.read_text().replace('name="slow"', 'name="slow" mode="shell"'))
    hurried = os.environ | {"IORIG_EXPANSION_SECONDS": "1"}
    assert "did not expand it in 1 s" in iorig("plan", recipe, status=2, env=hurried).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_by_windows_gives_the_same_plan(tmp_path, encoding):
    clean = write_recipe(tmp_path / "clean.xml", command="echo é,\necho $arm")
    saved = tmp_path / "saved.xml"
    saved.write_text(clean.read_text(), encoding=encoding, newline="\r\n")
    plans = [
        plan_experiment(ExperimentSpec(str(each)), registry.programs()).plan
        for each in (clean, saved)
    ]
    assert plans[0] == plans[1]
    assert plans[0].points[0].configurations[1].command == "echo é,\necho b"


def test_includes_from_above_the_recipe_are_stored_inside_the_run(tmp_path):
    shutil.copy(CHECKOUT / "recipes/common/ior.xml", tmp_path / "shared.xml")
    (tmp_path / "study").mkdir()
    example = (CHECKOUT / "docs/examples/fsync-cost.xml").read_text()
    recipe = tmp_path / "study/mine.xml"
    recipe.write_text(example.replace("common/ior.xml", "../shared.xml"))
    experiment = plan_experiment(ExperimentSpec(str(recipe)), registry.programs())
    assert "recipe/outside/shared.xml" in experiment.inputs
    assert [" -Y " in each.command for each in experiment.plan.configurations()] == [False, True]


def test_jube_is_found_beside_iorig_or_else_the_way_to_get_it_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(tmp_path))
    with pytest.raises(InputError, match=r"-m pip install .*jube"):
        jube.executable()
    (tmp_path / "jube").touch(0o755)
    assert jube.executable() == str(tmp_path / "jube")


@pytest.mark.parametrize("first_list", ['tag="full">a,b,c', 'tag="never">x,y'])
def test_a_list_holds_only_at_the_scale_that_its_tag_names(tmp_path, first_list):
    recipe = write_recipe(tmp_path / "recipe.xml", arm="a", point="size", size="1,2")
    arm = '<parameter name="arm">a</parameter>'
    listed = f'{arm}<parameter name="arm" {first_list}</parameter>'
    recipe.write_text(recipe.read_text().replace(arm, listed))
    plan = plan_experiment(
        ExperimentSpec(str(recipe), settings={"scale": "full"}), registry.programs()
    ).plan
    arms = ["a", "b", "c"] if "full" in first_list else ["a"]
    assert [[each.arm for each in point.configurations] for point in plan.points] == [arms] * 2


def test_a_plan_says_what_it_cannot_know(tmp_path):
    recipe = write_recipe(tmp_path / "unsized.xml", tasks=2, blockSize="1m")
    typed = ["--set", "peak_mib_s=-5", "--set", "scratch=$$EMPTY/data"]
    plan = iorig_json("plan", recipe, *typed, env=os.environ | {"EMPTY": ""})
    assert plan["node_hours"] is None
    sizes, scratch = plan["warnings"]
    assert "leave out 2 configuration(s)" in sizes
    assert "$EMPTY, which is not set" in scratch


def test_one_include_is_not_taken_for_another_of_its_name(tmp_path):
    for folder in ("a", "b", "study"):
        (tmp_path / folder).mkdir()
        write_recipe(tmp_path / folder / "set.xml", size=folder)
    recipe = tmp_path / "study/set.xml"
    uses = '<use from="../a/set.xml">study</use><use from="../b/set.xml">study</use>'
    recipe.write_text(recipe.read_text().replace("<use>study</use>", uses))
    assert "Rename one" in iorig("plan", recipe, status=2).stderr


@pytest.mark.parametrize(("scale", "prepare"), [("quick", ""), ("testbed", "sync")])
def test_a_set_counts_only_where_it_is_used(tmp_path, scale, prepare):
    recipe = write_recipe(tmp_path / "sets.xml")
    more = '<parameterset name="more"><parameter name="prepare">sync</parameter></parameterset>'
    text = recipe.read_text().replace("<step", f"{more}<step")
    recipe.write_text(text.replace("<do>", '<use tag="testbed">more</use><do>'))
    plan = plan_experiment(
        ExperimentSpec(str(recipe), settings={"scale": scale}), registry.programs()
    ).plan
    assert {each.prepare for each in plan.configurations()} == {prepare}
