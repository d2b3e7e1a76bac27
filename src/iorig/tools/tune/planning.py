"""Plans a tuning: the recipe's baseline at each of its points, with an arm for each candidate."""

import os
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from iorig import registry
from iorig.model.errors import InputError
from iorig.model.manifest import Manifest, Settings, Stack
from iorig.model.plan import CONTROL_ARM, Configuration, Plan, Point
from iorig.model.program import program_of
from iorig.model.rundir import RunDirectory
from iorig.model.tuning import DEFAULTS, Tuning, label_of
from iorig.planning.experiment import Expanded, Experiment, ExperimentSpec, sources_of
from iorig.planning.planner import plan_arm
from iorig.planning.settings import HINTS_SCRIPT
from iorig.report.points import naming_parameters, point_name
from iorig.report.wording import count, listed
from iorig.running.availability import describe
from iorig.running.resume import io_variables
from iorig.running.start import stored_settings
from iorig.tools.hosts import host_for
from iorig.tools.tune.candidates import WRAPPER_SCRIPT, Field, environment_of
from iorig.tools.tune.combinations import (
    Combination,
    checked_values,
    every_combination,
)
from iorig.tools.tune.mpi import Mpi
from iorig.tools.tune.proposals import propose
from iorig.tools.tune.rows import Rows, TunedPoint

_EXPORTED_ANYWAY = {"arm", "api", "nodes", "transferSize", "blockSize", "segmentCount"}
_MOST_NAMED = 4


def plan_tuning(request: ExperimentSpec, own: Expanded, run: RunDirectory) -> Experiment:
    """`own` is the recipe as it stands, and its settings hold what was asked of the tuning."""
    programs, resumed, settings = registry.programs(), stored_settings(run), own.manifest.settings
    assert settings.tuning is not None
    recipe, sources = own.experiment(programs), sources_of(request)
    over = checked_values(settings.tuning.over, sources)
    for script in (HINTS_SCRIPT, WRAPPER_SCRIPT):
        sources.attach(script)
    configure = partial(
        plan_arm,
        site=own.manifest.site,
        programs=programs,
        patterns=own.patterns,
        hidden=own.hidden,
    )
    rows = Rows(request, resumed, sources, own, over)
    if not (points := rows.points(recipe.plan)):
        return recipe  # Every point is beyond the site's limits, which starting it reports.

    # What the site had when the run began decides, so that it resumes with the same arms.
    if not (tuning := resumed and resumed.tuning) or tuning.over != over:
        tuning = _for_site(over, own.manifest, [configure(each.row) for each in points], run)
    raced = [each.settings for each in tuning.proposals] or list(every_combination(over))
    if tuning.proposals:
        rows = Rows(request, resumed, sources, own, _values_in(raced))
        points = rows.points(recipe.plan)
    field = Field(raced, rows, points, configure, switches_library=tuning.switches_library)
    if not any(each.raced for each in field.candidates.values()):
        raise InputError("\n".join(["there is nothing to race:", *describe(field.refused)]))

    names = list(_values_in([each.settings for each in field.candidates.values()]) | over)
    tuning = replace(
        _with_rounds(tuning, request, settings, resumed),
        candidates=field.candidates,
        refused=field.refused,
        own_values=_shared([{n: each.row[n] for n in names if each.row.get(n)} for each in points]),
        own_environment=_shared([environment_of(each.row) for each in points]),
        subject=" ".join(_subject(recipe.plan, points, names)),
    )
    plan = Plan(
        points=[
            _point(each, field.configurations(index), names, control=settings.control)
            for index, each in enumerate(points)
        ],
        columns=sorted({*recipe.plan.columns, *names} - _EXPORTED_ANYWAY),
    )
    # A candidate that this stack cannot run drops out, as one that fails does.
    settings = replace(settings, tuning=tuning, skip_unavailable=True)
    return Experiment(replace(own.manifest, settings=settings), plan, rows.inputs)


def introduction(experiment: Experiment) -> Iterator[str]:
    """What is about to be raced, and why."""
    if not (tuning := experiment.manifest.settings.tuning) or not tuning.candidates:
        return
    raced = sum(each.raced for each in tuning.candidates.values())
    yield f"Racing {count(raced, 'candidate')}. {tuning.subject}"
    yield from (f"  {label_of(each.settings)}: {each.why}" for each in tuning.proposals)
    if tuning.refused:
        yield "\n".join(["These are left out:", *describe(tuning.refused)])


def _for_site(
    over: dict[str, list[str]], manifest: Manifest, defaults: list[Configuration], run: RunDirectory
) -> Tuning:
    stack = _stack(manifest, defaults, run)
    for each in defaults:
        if obstacle := program_of(each, registry.programs()).obstacle(each, stack):
            raise InputError(f"the recipe's baseline {each.arm} cannot run here: {obstacle}")
    mpi = Mpi.of(stack, defaults[0].command)
    return Tuning(
        over=over,
        proposals=[] if over else propose(defaults, stack, mpi),
        switches_library=mpi.may_be_open_mpi and mpi.library != "romio",
    )


def _stack(manifest: Manifest, defaults: list[Configuration], run: RunDirectory) -> Stack:
    points = [Point(values={}, baseline=each.arm, configurations=[each]) for each in defaults]
    stack = host_for(manifest.site).observe(manifest, Plan(points=points), 0, run.path)
    # This shell's are yet to be sent through a prefix.
    return replace(stack, environment=stack.environment | io_variables(os.environ))


def _with_rounds(
    tuning: Tuning, request: ExperimentSpec, settings: Settings, resumed: Settings | None
) -> Tuning:
    """--rounds and --max-rounds are those of the confirmation."""
    earlier = (resumed and resumed.tuning) or settings.tuning or tuning
    exact, most = earlier.confirm_rounds, earlier.most_confirm_rounds
    if "rounds" in request.settings:
        exact, most = (None, settings.rounds) if settings.until_decided else (settings.rounds, None)
    return replace(tuning, confirm_rounds=exact, most_confirm_rounds=most)


def _values_in(combinations: list[Combination]) -> dict[str, list[str]]:
    names = dict.fromkeys(name for each in combinations for name in each)
    return {
        name: list(dict.fromkeys(each[name] for each in combinations if name in each))
        for name in names
    }


def _shared(mappings: list[Combination]) -> Combination:
    first = mappings[0].items()
    return {name: value for name, value in first if all(m.get(name) == value for m in mappings)}


def _point(
    tuned: TunedPoint, configurations: list[Configuration], names: list[str], *, control: bool
) -> Point:
    values = {name: value for name, value in tuned.point.values.items() if name not in names}
    controls = [replace(configurations[0], arm=CONTROL_ARM)] * control
    return Point(values=values, baseline=DEFAULTS, configurations=[*configurations, *controls])


def _subject(recipe: Plan, points: list[TunedPoint], names: list[str]) -> Iterator[str]:
    tuned = dict.fromkeys(each.arm for each in points)
    values = [{n: v for n, v in each.point.values.items() if n not in names} for each in points]
    if len(points) > 1:
        named = [point_name(each, naming_parameters(values)) for each in values]
        shown = "; ".join(named[:_MOST_NAMED]) + "; ..." * (len(named) > _MOST_NAMED)
        where = f", with one setting for all its {count(len(points), 'point')} ({shown})"
    else:
        where = ""
    yield f"The recipe's arm {listed(tuned)} is tuned{where}."
    if {each.arm for each in recipe.configurations()} - {*tuned, CONTROL_ARM}:
        yield "Its other arms are not launched: to tune one, give --set baseline=ARM."
    for name in names:
        swept = {point.values[name] for point in recipe.points if name in point.values}
        if len(swept) > 1 and len({each.row.get(name) for each in points}) == 1:
            yield (
                f"It sweeps {name} itself, so the first value, {points[0].row.get(name)}, "
                "counts as its own: --set gives another."
            )
