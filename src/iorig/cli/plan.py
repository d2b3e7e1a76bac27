"""`iorig plan` and `iorig recipes`."""

from collections.abc import Callable
from typing import Any

import typer

from iorig.cli import options
from iorig.cli.option_groups import with_option_groups
from iorig.cli.output import JsonFlag, print_json
from iorig.model.errors import InputError
from iorig.system.units import format_duration, format_size
from iorig.system.warning import warn


def register(app: typer.Typer) -> None:
    app.command()(recipes)
    app.command()(plan)


def recipes(as_json: JsonFlag = False) -> None:
    """List the studies."""
    from iorig.planning.catalogue import shipped_recipes
    from iorig.planning.sources import question_of, read_document

    questions = {
        name: question_of(read_document(path).root) for name, path in shipped_recipes().items()
    }
    if as_json:
        print_json({"recipes": questions})
        return
    for name, question in questions.items():
        print(f"{name:<{max(map(len, questions))}}  {question}")


@with_option_groups
def plan(
    recipe: options.Recipe,
    given: options.PlanOptions,
    targets: options.Targets = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what a run would launch and write."""
    import msgspec

    from iorig import registry
    from iorig.planning.duration import launch_durations
    from iorig.planning.estimate import estimate, plan_warnings, size_warnings
    from iorig.planning.experiment import earlier_run, plan_experiment
    from iorig.report.targets import planned_lines, planned_target
    from iorig.report.wording import count
    from iorig.running.scratch import inode_warnings, space_warnings
    from iorig.tools.targets.binding import with_targets

    wanted, earlier = options.targets_in(targets), earlier_run(recipe)
    if earlier and earlier.manifest().settings.tuning:
        raise InputError(
            f"{recipe} is a tuning, whose launches follow from its race. Plan its recipe for the "
            "cost of a launch, and bound the tuning with --budget."
        )
    experiment = plan_experiment(given.request(recipe), registry.programs())
    manifest = with_targets(experiment.manifest, experiment.plan, registry.programs(), wanted)
    registry.scheduler(manifest.site.scheduler)  # refuses an unknown one
    durations = launch_durations(manifest.site, earlier)
    cost = estimate(experiment.plan, manifest.site, manifest.settings, durations)
    files = experiment.plan.peak_files()
    warnings = plan_warnings(experiment.plan, manifest.site)
    warnings += size_warnings(experiment.plan) + space_warnings(manifest, cost.peak_bytes)
    warnings += inode_warnings(manifest, experiment.plan)
    for warning in warnings:
        warn(warning)
    if as_json:
        bound = [planned_target(each, experiment.plan) for each in manifest.settings.targets]
        more = {"peak_files": files, "warnings": warnings, "targets": bound}
        print_json(msgspec.structs.asdict(cost) | more)
        return

    def span(field: str, shown: Callable[[Any], str] = "{:,}".format) -> str:
        return " to ".join(dict.fromkeys(shown(getattr(own, field)) for own in (cost.least, cost)))

    wall_time = f"about {span('wall_s', format_duration)}, {cost.wall_basis}"
    node_hours = "unknown: the site states no peak_mib_s"
    if cost.node_hours is not None:
        node_hours = f"{span('node_hours', '{:,.2f}'.format)} or more, at the site's peak bandwidth"
    sizes = {
        "Written in all": span("bytes_total", format_size),
        "Written per pass": format_size(cost.bytes_per_pass),
        "Scratch at once": format_size(cost.peak_bytes),
    }
    if all(each.bytes_per_pass is None for each in experiment.plan.configurations()):
        sizes, node_hours = dict.fromkeys(sizes, "unknown"), "unknown"
        wall_time += "; the program's own time is not known before it has run" * durations.is_guess
    runnable = (point for point in experiment.plan.points if not point.skipped)
    round_s = sum(durations.seconds(p, each) for p in runnable for each in p.configurations)
    budget_s, fitting = manifest.settings.budget_s, ""
    if budget_s and budget_s < round_s * cost.rounds:
        fitting = f", of which about {budget_s / round_s:,.1f} fit the budget"
    points = count(len(experiment.plan.points), "point")
    lines = {
        **sizes,
        **({"Inodes at once": f"{files:,}"} if files else {}),
        "Configurations": f"{cost.configurations:,} at {points}"
        + f", of which {cost.skipped:,} are skipped" * bool(cost.skipped),
        "Launches": f"{span('launches')} in {span('rounds')} rounds{fitting}",
        "Jobs": f"{cost.jobs}, one per node count",
        "Node hours": node_hours,
        "Wall time": wall_time,
    }
    print(f"{manifest.recipe}, {manifest.settings.scale} scale, on {manifest.site.name}")
    for title, value in lines.items():
        print(f"  {title:<17} {value}")
    for line in planned_lines(manifest.settings.targets, experiment.plan):
        print(line)
