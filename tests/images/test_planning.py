"""No recipe may ignore --image."""

import pytest
from support import iorig, write_recipe

from iorig import registry
from iorig.planning.catalogue import shipped_recipes
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.system.apptainer.commands import with_image

EXEC = 'apptainer exec "$IORIG_IMAGE"'


@pytest.mark.parametrize("recipe", shipped_recipes())
def test_every_shipped_recipe_starts_its_ranks_in_the_image(recipe):
    request = ExperimentSpec(recipe, "slurm", settings={"image": "/some/where.sif"})
    configurations = list(plan_experiment(request, registry.programs()).plan.configurations())
    for each in configurations:
        inside = (recipe, each.arm) != ("container-overhead", "native")
        assert each.launcher.startswith("srun ")
        assert each.launcher.endswith(EXEC) == inside
        assert each.command.count(EXEC) == inside * each.command.count("srun --mpi=pmix")
        assert each.uses_image == inside
        assert "where.sif" not in each.command


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A=1 mpirun -np 1 p", "A=1 mpirun -np 1 @ p"),
        ("mpirun -np 1 p && mpirun -np 1 q", "mpirun -np 1 @ p && mpirun -np 1 @ q"),
        ("mpirun -np 1 --bind-to=none p -w", "mpirun -np 1 --bind-to=none @ p -w"),
        ("mpirun -np 16 p; (mpirun -np 1 q)", "mpirun -np 16 p; (mpirun -np 1 @ q)"),
    ],
)
def test_the_image_follows_each_use_of_the_launcher(text, expected):
    (row,) = with_image(
        [{"launcher": "mpirun -np 1", "command": text, "prepare": text}], given=True
    )
    assert row["command"] == row["prepare"] == expected.replace("@", EXEC)


def test_a_recipe_that_would_ignore_the_image_is_refused(tmp_path):
    recipe = write_recipe(tmp_path / "own.xml", command="mpirun -np 7 ior", tasks=1)
    done = iorig("plan", recipe, "--image", "some.sif", status=2)
    assert "--image would be ignored" in done.stderr


def test_container_overhead_needs_an_image_to_run(tmp_path):
    done = iorig("run", "container-overhead", "--out", tmp_path / "run", status=2)
    assert "give it with --image" in done.stderr
