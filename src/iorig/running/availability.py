"""Finds the arms that this engine or this MPI cannot run as labelled, before any is queued."""

from collections import defaultdict

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.manifest import Stack
from iorig.model.plan import Configuration, Plan
from iorig.planning.experiment import Experiment
from iorig.programs.ior.engines import how_to_get, lacking_apis
from iorig.programs.ior.mpi_io import library_chosen_by

_INSTEAD = {
    "romio": "Use Open MPI 4 or 5 built with ROMIO, or MPICH. Or compare OMPIO's own settings: "
    "mpiio-vs-hdf5 does with --set ioComponent=ompio.",
    "ompio": "Only Open MPI has it.",
}


def runnable_part(experiment: Experiment, stack: Stack) -> Experiment:
    """The experiment as it is, or less some arms if its settings allow that. Else a refusal."""
    part = without_unavailable(experiment, stack)
    if part.plan == experiment.plan:
        return experiment
    anything_left = any(not point.skipped for point in part.plan.points)
    if experiment.manifest.settings.skip_unavailable and anything_left:
        return part
    advice = "To run the other arms, add --skip-unavailable." if anything_left else ""
    lines = ["some arms cannot run here:", *describe(part.manifest.left_out), advice]
    raise InputError("\n".join(lines).strip())


def without_unavailable(experiment: Experiment, stack: Stack) -> Experiment:
    left_out, points = dict(experiment.manifest.left_out), []
    for point in experiment.plan.points:
        kept = []
        for each in point.configurations:
            if not point.skipped and (reason := _obstacle(each, stack)):
                left_out[each.arm] = reason
            else:
                kept.append(each)
        if kept:
            points.append(replace(point, configurations=kept))
    plan = Plan(points=points, columns=experiment.plan.columns)
    return Experiment(replace(experiment.manifest, left_out=left_out), plan, experiment.inputs)


def describe(left_out: dict[str, str]) -> list[str]:
    arms = defaultdict(list)
    for arm, reason in left_out.items():
        arms[reason].append(arm)
    return [f"  {', '.join(arms[reason])}: {reason}" for reason in arms]


def _obstacle(configuration: Configuration, stack: Stack) -> str:
    in_image = stack.image.engine if stack.image and configuration.uses_image else None
    engine = in_image or stack.engine
    if lacking := lacking_apis(engine, configuration.engine_apis):
        how = how_to_get(engine.kind, lacking, in_image=bool(in_image))
        return f"{engine.path} lacks {', '.join(lacking)}. To get it: {how}"
    chosen = library_chosen_by(configuration.command)
    if chosen and stack.mpi_io and chosen not in stack.mpi_io:
        return f"this MPI has no {chosen.upper()}. {_INSTEAD[chosen]}"
    return ""
