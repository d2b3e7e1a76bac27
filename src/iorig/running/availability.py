"""Finds the arms that this stack cannot run as labelled, before any is queued."""

from collections import defaultdict

from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.manifest import Stack
from iorig.model.plan import Plan
from iorig.model.program import Programs, program_of
from iorig.planning.experiment import Experiment


def runnable_part(experiment: Experiment, stack: Stack, programs: Programs) -> Experiment:
    """The experiment as it is, or less some arms if its settings allow that. Else a refusal."""
    part = without_unavailable(experiment, stack, programs)
    if part.plan == experiment.plan:
        return experiment
    anything_left = any(not point.skipped for point in part.plan.points)
    if experiment.manifest.settings.skip_unavailable and anything_left:
        return part
    advice = "To run the other arms, add --skip-unavailable." if anything_left else ""
    lines = ["some arms cannot run here:", *describe(part.manifest.left_out), advice]
    raise InputError("\n".join(lines).strip())


def without_unavailable(experiment: Experiment, stack: Stack, programs: Programs) -> Experiment:
    left_out, points = dict(experiment.manifest.left_out), []
    for point in experiment.plan.points:
        kept = []
        for each in point.configurations:
            if not point.skipped and (reason := program_of(each, programs).obstacle(each, stack)):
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
