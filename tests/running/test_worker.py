"""What the worker tells of each launch."""

from contextlib import nullcontext

from msgspec.structs import replace

from iorig import registry
from iorig.model.rundir import RunDirectory
from iorig.planning.experiment import ExperimentSpec, plan_experiment
from iorig.running import worker
from iorig.tools.hosts import run_experiment


def test_a_job_can_note_a_launch_that_was_reworded_for_singularity(study, monkeypatch):
    def reworded(configuration, _environment):
        return replace(configuration, command=f"{configuration.command} # singularity")

    monkeypatch.setattr(worker, "for_runtime", reworded)
    settings = {"rounds": 1, "scratch": str(study.scratch)}
    experiment = plan_experiment(
        ExperimentSpec(str(study.recipe), "local", [], settings), registry.programs()
    )
    run = RunDirectory(study.out)
    entries = []
    run_experiment(run, experiment, lambda _: nullcontext(entries.append))

    assert sorted((each.point, each.arm) for each in entries) == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert all(
        "singularity" in (run.path / each.folder / "command").read_text() for each in entries
    )
