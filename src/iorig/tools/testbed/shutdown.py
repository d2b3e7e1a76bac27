"""Takes a cluster down, once all that it holds is safe on the host."""

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from iorig.model.errors import InputError
from iorig.remote.archives import merge
from iorig.remote.copies import DEFAULT_HOME, RUNS, RemoteCopy
from iorig.tools.testbed import guest, storage
from iorig.tools.testbed.cluster import APPTAINER, HOME, USER, Cluster
from iorig.tools.testbed.docker import Container
from iorig.tools.testbed.startup import compose_files

Tell = Callable[[str], None]

_JOBS_END_S = 30


def take_down(cluster: Cluster, results: Path | None, tell: Tell) -> None:
    """Brings the home folder to `results`, or discards it for None."""
    if results and cluster.has_guest and not cluster.docker.host:
        raise InputError(
            f"the guest of the cluster {cluster.name!r} has stopped, and may hold results. Boot it "
            "with `iorig testbed up` and then take it down, or give them up with --discard."
        )
    containers = list(cluster.containers().values())
    _end_jobs(cluster, tell)
    if results and containers:
        _rescue(cluster, containers[0], results, tell)
    if not cluster.has_guest:
        down = ("down", "--volumes", "--remove-orphans", "--timeout", "0")
        cluster.docker.compose(
            cluster.project, compose_files({}), {"COMPOSE_PROFILES": APPTAINER}, *down
        )
    if cluster.state_folder.is_dir():
        guest.stop(cluster.state_folder)
        shutil.rmtree(cluster.state_folder)
    # Nothing can be fetched from this cluster any more.
    for copy in RemoteCopy.all():
        if copy.prefix == ["iorig", "testbed", "exec", "--name", cluster.name, "--"]:
            copy.forget()
    for choice in {each.labels.get("iorig.storage", storage.VOLUME) for each in containers}:
        if kept := storage.release(choice, cluster.project):
            tell(f"Kept {kept}, which still holds files.")


def _end_jobs(cluster: Cluster, tell: Tell) -> None:
    """A job that is cancelled deletes its data, and one that is killed does not."""
    if jobs := cluster.status().jobs:
        tell(f"Cancelling {jobs} job(s).")
        login = cluster.running_container("login")
        cluster.docker.attempt("exec", login.id, "scancel", "--user", USER)
        deadline = time.monotonic() + _JOBS_END_S
        while cluster.status().jobs and time.monotonic() < deadline:
            time.sleep(0.3)


def _rescue(cluster: Cluster, container: Container, results: Path, tell: Tell) -> None:
    with tempfile.TemporaryDirectory(prefix="iorig-home-") as temporary:
        home = Path(temporary, "home")
        copies = home / DEFAULT_HOME / RUNS
        cluster.docker.run("cp", f"{container.id}:{HOME}", str(home))
        for copy in RemoteCopy.all():
            if (folder := copies / copy.name).is_dir() and copy.has_its_run():
                merge(folder, Path(copy.run), final=True)
                tell(f"Brought {copy.run} up to date.")
                shutil.rmtree(folder)
        own_files = (each for each in home.iterdir() if not each.name.startswith("."))
        # A copy that is still here belongs to a run directory that was moved or deleted.
        if kept := [*own_files, *copies.glob("*")]:
            results.mkdir(parents=True, exist_ok=True)
            stem = f"{cluster.name}-{time.strftime('%Y%m%d-%H%M%S')}-"
            destination = tempfile.mkdtemp(prefix=stem, dir=results)
            for each in kept:
                shutil.move(each, destination)
            tell(f"Brought the cluster's home folder to {destination}.")
