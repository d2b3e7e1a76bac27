import pytest
from recipe_files import write_study

from iorig import registry
from iorig.planning.experiment import ExperimentSpec, plan_experiment

APIS = '<parameter name="api">POSIX,MPIIO,HDF5</parameter><parameter name="arm">$api</parameter>'
STATED = """<parameter name="api">POSIX</parameter><parameter name="arm">$fsyncBy</parameter>
<parameter name="fsyncBy">engine,afterwards</parameter>"""


@pytest.mark.parametrize(
    ("parameters", "assignments", "ways"),
    [
        (APIS, [], ["afterwards"] * 3),
        (APIS, ["api=POSIX,MPIIO"], ["engine"] * 2),
        (APIS, ["api=POSIX", "fsyncBy=engine,afterwards"], ["engine", "afterwards"]),
        (STATED, [], ["engine", "afterwards"]),
    ],
    ids=["mixed", "engine suffices", "set", "stated"],
)
def test_arms_sync_alike_unless_the_way_is_what_is_compared(
    tmp_path, parameters, assignments, ways
):
    recipe = write_study(tmp_path, parameters)
    recipe.write_text(recipe.read_text().replace('<parameter name="arm">a,b</parameter>', ""))
    request = ExperimentSpec(str(recipe), "local", ["fsync=1", *assignments])
    commands = [
        each.command.split()
        for each in plan_experiment(request, registry.programs()).plan.configurations()
    ]
    assert [words[words.index("::") - 1] for words in commands] == ways
