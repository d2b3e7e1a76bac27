"""Gives a cluster Apptainer: in a volume that its nodes share, as a site's software tree is."""

import platform
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.process import SHOWN, run_tool
from iorig.system.resources import project_root
from iorig.tools.testbed.cluster import LOGIN, Cluster

_PACKAGE = "apptainer=1.4.5"
_IN_THE_NODES = "/opt/apptainer"


def conda_apptainer() -> Path:
    """The program, installed from conda-forge on first use. Debian 12 has no package of it."""
    if platform.system() != "Linux":
        raise InputError("--apptainer copies this machine's Apptainer, which only Linux can have.")
    script = project_root() / "scripts" / "conda-tool.sh"
    done = run_tool(["sh", script, _PACKAGE], stderr=SHOWN)
    if done.returncode:
        raise InputError("Apptainer could not be installed for the testbed, as said above.")
    return Path(done.stdout.strip())


def seccomp_profile() -> Path:
    return project_root() / "slurm-testbed" / "apptainer-seccomp.json"


def install(program: Path, cluster: Cluster) -> None:
    login = cluster.running_container(LOGIN).id
    done = f"{_IN_THE_NODES}/copied"
    if cluster.docker.attempt("exec", login, "test", "-e", done).returncode:
        cluster.docker.run("cp", f"{program.parent.parent}/.", f"{login}:{_IN_THE_NODES}")
        finish = f"chmod -R a+rX {_IN_THE_NODES} && touch {done}"
        cluster.docker.run("exec", login, "sh", "-c", finish)
