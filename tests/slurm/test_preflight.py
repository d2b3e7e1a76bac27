"""What a job advises when its tasks do not form one MPI world."""

import pytest

from iorig.model.errors import InputError
from iorig.model.plan import Configuration
from iorig.schedulers.slurm import commands
from iorig.schedulers.slurm.preflight import Preflight


@pytest.mark.parametrize(
    ("launcher", "default", "advice"),
    [
        ("srun --mpi=pmix_v4", "", r"speak pmix_v4\. .* offers \(pmi2\)"),
        ("srun", "pmix", r"speak pmix\. .* offers \(pmi2\)"),
        ("srun", "", r"same PMI\. .* offers \(pmi2, pmix\)"),
        ("mpirun -np 2", "pmix", r"\nCheck that the site's `launcher` belongs to the MPI"),
    ],
)
def test_the_advice_is_never_the_setting_in_use(tmp_path, monkeypatch, launcher, default, advice):
    monkeypatch.setattr(commands, "mpi_types", lambda: ["none", "pmi2", "pmix"])
    monkeypatch.setattr(commands, "default_mpi_type", lambda: default)
    monkeypatch.setattr(Preflight, "_run", lambda *_: (0, "tasks : 1\n" * 2))
    preflight = Preflight(lambda _: {}, tmp_path, tmp_path / "job", 1)
    with pytest.raises(InputError, match=advice):
        preflight.check_world(Configuration(arm="a", command="", launcher=launcher, tasks=2))
