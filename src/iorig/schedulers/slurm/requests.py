"""What we ask Slurm for: one exclusive job per node count. Pure: records in, options out."""

from iorig.model.errors import unknown_name
from iorig.model.manifest import Site
from iorig.model.scheduler import JobSize
from iorig.schedulers.slurm.commands import JOB_NAME, Partition


def sbatch_options(site: Site, size: JobSize) -> list[str]:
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
        *site.words_of("submit_arguments"),
        f"--nodes={size.nodes}",
        f"--ntasks-per-node={size.tasks_per_node}",
        f"--job-name={JOB_NAME}",
        # One job of this name at a time, across all of this user's runs.
        "--dependency=singleton",
    ]


def explain_refusal(site: Site, size: JobSize, partitions: list[Partition], asked: str) -> str:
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
    if chosen and size.nodes > chosen.nodes:
        return (
            f"The plan needs {size.nodes} nodes, and partition {chosen.name} has "
            f"{chosen.nodes}. Add nodes (on the testbed: iorig testbed up --nodes "
            f"{size.nodes}), or skip the larger points with --set max_nodes={chosen.nodes}."
        )
    if chosen and size.tasks_per_node > chosen.cpus_per_node:
        return (
            f"The plan needs {size.tasks_per_node} tasks per node, and the nodes of partition "
            f"{chosen.name} have {chosen.cpus_per_node} CPUs. Add CPUs (on the testbed: iorig "
            f"testbed up --cpus {size.tasks_per_node}), or skip the larger points with "
            f"--set max_tasks_per_node={chosen.cpus_per_node}."
        )
    return ""
