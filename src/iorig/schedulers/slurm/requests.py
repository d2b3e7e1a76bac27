"""What we ask Slurm for: one exclusive job per node count. Pure: records in, options out."""

import shlex
from collections.abc import Iterable

from msgspec import Struct

from iorig.model.errors import InputError, unknown_name
from iorig.model.manifest import Site
from iorig.model.plan import Point
from iorig.schedulers.slurm.commands import JOB_NAME, Partition


class Shape(Struct, frozen=True):
    nodes: int
    tasks_per_node: int


def shapes(points: Iterable[Point]) -> list[Shape]:
    """The widest first, so that its check of the nodes comes before any round of the matrix."""
    most: dict[int, int] = {}
    for point in points:
        for configuration in point.configurations:
            per_node = -(-(configuration.tasks or 1) // (configuration.nodes or 1))
            most[point.nodes] = max(most.get(point.nodes, 1), per_node)
    return [Shape(nodes, most[nodes]) for nodes in sorted(most, reverse=True)]


def sbatch_options(site: Site, shape: Shape) -> list[str]:
    settings = {
        "partition": site.partition,
        "account": site.account,
        "reservation": site.reservation,
        "qos": site.qos,
        "time": site.time_limit,
    }
    # Of two equal options the later counts, so a site cannot undo the ones that we rely on.
    return [
        "--exclusive",
        "--export=ALL",
        *(f"--{name}={value}" for name, value in settings.items() if value),
        *words_of(site, "submit_arguments", site.submit_arguments),
        f"--nodes={shape.nodes}",
        f"--ntasks-per-node={shape.tasks_per_node}",
        f"--job-name={JOB_NAME}",
        # One job of this name at a time, across all of this user's runs.
        "--dependency=singleton",
    ]


def words_of(site: Site, setting: str, text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{setting} of site {site.name} is no list of words: {error}") from error


def misfit(site: Site, shape: Shape, partitions: list[Partition], asked: str) -> str:
    """Why Slurm has refused a job, where sinfo shows it; Slurm's own words are vague.

    `asked` is the partition that the job was sent to, or empty for the default one.
    """
    by_name = {each.name: each for each in partitions}
    # Other settings may steer the job elsewhere.
    if not partitions or "," in asked or site.submit_arguments or site.reservation:
        return ""
    if asked and asked not in by_name:
        return f"There is {unknown_name('partition', asked, by_name)}"
    chosen = by_name.get(asked) or next((each for each in partitions if each.is_default), None)
    if chosen and shape.nodes > chosen.nodes:
        return (
            f"The plan needs {shape.nodes} nodes, and partition {chosen.name} has "
            f"{chosen.nodes}. Add nodes (on the testbed: iorig testbed up --nodes "
            f"{shape.nodes}), or skip the larger points with --set max_nodes={chosen.nodes}."
        )
    if chosen and shape.tasks_per_node > chosen.cpus_per_node:
        return (
            f"The plan needs {shape.tasks_per_node} tasks per node, and the nodes of partition "
            f"{chosen.name} have {chosen.cpus_per_node} CPUs. Add CPUs (on the testbed: iorig "
            f"testbed up --cpus {shape.tasks_per_node}), or skip the larger points with "
            f"--set max_tasks_per_node={chosen.cpus_per_node}."
        )
    return ""
