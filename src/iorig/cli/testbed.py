"""`iorig testbed`: the Slurm cluster in containers."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from iorig.cli.output import JsonFlag, note, print_json
from iorig.system.units import format_size
from iorig.system.warning import warn

if TYPE_CHECKING:
    from iorig.tools.testbed.cluster import ClusterStatus

Name = Annotated[
    str, typer.Option(envvar="IORIG_TESTBED", help="Which cluster, where there are several.")
]
NodeName = Annotated[str, typer.Option(help="login, controller, or node1 to node8.")]


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="A Slurm cluster in containers.", no_args_is_help=True)
    group.command()(up)
    group.command()(status)
    group.command("exec", context_settings={"allow_interspersed_args": False})(execute)
    group.command()(shell)
    group.command()(down)
    app.add_typer(group, name="testbed")


def up(
    nodes: Annotated[
        int | None, typer.Option(min=1, max=8, help="Workers. A new cluster has 4.")
    ] = None,
    storage: Annotated[
        str | None,
        typer.Option(
            metavar="volume|lustre|PATH",
            help="What the nodes see at /scratch. A new cluster has a Docker volume.",
        ),
    ] = None,
    cpus: Annotated[
        int | None,
        typer.Option(min=1, max=256, help="CPUs that each worker advertises. A new cluster has 4."),
    ] = None,
    osts: Annotated[
        int | None, typer.Option(help="Lustre's storage targets, 4 to 8. A new cluster has 8.")
    ] = None,
    ost_bandwidth: Annotated[
        str | None,
        typer.Option(
            metavar="RATE",
            help="Limit each OST to this size per second, such as 8m. 0 lifts the limit.",
        ),
    ] = None,
    link_bandwidth: Annotated[
        str | None,
        typer.Option(
            metavar="RATE",
            help="Limit each node's traffic with the other workers to this size per second in each "
            "direction, such as 8m. 0 lifts the limit.",
        ),
    ] = None,
    guest_image: Annotated[
        Path | None, typer.Option(help="A disk image that holds Lustre, in place of the default.")
    ] = None,
    release: Annotated[
        int | None,
        typer.Option(
            min=12,
            max=13,
            metavar="12|13",
            help="The nodes' Debian: 12 has Slurm 22.05 and Open MPI 4.1, 13 has Slurm 24.11 and "
            "Open MPI 5. A new cluster has 12.",
        ),
    ] = None,
    base_image: Annotated[
        str,
        typer.Option(
            envvar="IORIG_BASE_IMAGE",
            metavar="IMAGE|bootstrap",
            help="A Debian 12 or 13 image to build on. `bootstrap` makes one from packages.",
        ),
    ] = "",
    apptainer: Annotated[
        bool | None,
        typer.Option(
            help="Let the nodes run images, which takes privileges (docs/how-to/images.md)."
        ),
    ] = None,
    name: Name = "testbed",
    as_json: JsonFlag = False,
) -> None:
    """Start the cluster, or resize, repair or update one that exists."""
    from iorig.tools.testbed.cluster import Cluster
    from iorig.tools.testbed.rates import parse_link_rate, parse_rate
    from iorig.tools.testbed.startup import ClusterOptions, bring_up

    given = ClusterOptions(
        nodes=nodes,
        cpus=cpus,
        storage=storage,
        release=release,
        base_image=base_image,
        osts=osts,
        guest_image=guest_image,
        ost_bytes_per_s=None
        if ost_bandwidth is None
        else parse_rate("--ost-bandwidth", ost_bandwidth),
        link_bytes_per_s=None if link_bandwidth is None else parse_link_rate(link_bandwidth),
        apptainer=apptainer,
    )
    _show(bring_up(Cluster(name), given), as_json)


def status(name: Name = "testbed", as_json: JsonFlag = False) -> None:
    """Show the cluster's storage, nodes and jobs."""
    from iorig.tools.testbed.cluster import Cluster

    _show(Cluster(name).status(), as_json)


def execute(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")],
    node: NodeName = "login",
    name: Name = "testbed",
) -> None:
    """Run a command on the cluster, and exit with its status."""
    from iorig.remote.connection import SHELL_COMMAND
    from iorig.tools.testbed.cluster import Cluster
    from iorig.tools.testbed.image import is_current

    cluster = Cluster(name)
    container = cluster.running_container(node)
    if (command[0] == "iorig" or command == SHELL_COMMAND) and not is_current(container.labels):
        warn("iorig has changed since this cluster started. `iorig testbed up` updates it.")
    prefix = cluster.prefix(container, terminal=sys.stdin.isatty() and sys.stdout.isatty())
    os.execvp(prefix[0], [*prefix, *command])


def shell(node: NodeName = "login", name: Name = "testbed") -> None:
    """Open a shell on the cluster."""
    execute(["bash"], node, name)


def down(
    results: Annotated[
        Path, typer.Option(help="Where files made in the cluster's home folder are brought.")
    ] = Path("testbed-results"),
    discard: Annotated[bool, typer.Option("--discard", help="Bring nothing to the host.")] = False,
    name: Name = "testbed",
) -> None:
    """Bring results to the host, then remove the cluster."""
    from iorig.tools.testbed.cluster import Cluster
    from iorig.tools.testbed.shutdown import take_down

    take_down(Cluster(name), None if discard else results, note)


def _show(cluster: "ClusterStatus", as_json: bool) -> None:
    if as_json:
        print_json(cluster)
    elif not cluster.running:
        print(f"{cluster.name}: not running")
    else:
        print(f"{cluster.name}: {len(cluster.nodes)} node(s), {cluster.jobs} job(s)")
        rate = cluster.ost_bytes_per_s
        limit = f", each OST limited to {format_size(rate)}/s" if rate else ""
        print(f"  storage  {cluster.storage}{limit}\n  image    {cluster.image}")
        if cluster.link_bytes_per_s:
            print(f"  links    limited to {format_size(cluster.link_bytes_per_s)}/s each way")
        if cluster.release:
            print(f"  release  Debian {cluster.release}")
        for node in cluster.nodes:
            print(f"  {node.name:8} {node.state}")
