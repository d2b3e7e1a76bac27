"""Finds, pulls or makes the Debian image that the node image is built on."""

from dataclasses import dataclass

from iorig.model.errors import InputError
from iorig.system.resources import project_root
from iorig.tools.testbed.docker import Docker, tell

BOOTSTRAP = "bootstrap"
DEFAULT_RELEASE = 12
_SUITES = {12: "bookworm", 13: "trixie"}


@dataclass(frozen=True)
class Base:
    image: str
    release: int


def find_base(asked: str = "", release: int | None = None) -> Base:
    """`asked` is an image, `bootstrap`, or empty for Debian's own image."""
    docker = Docker()
    if asked not in ("", BOOTSTRAP):
        return _users_own(docker, asked, release)
    release = release or DEFAULT_RELEASE
    suite = _SUITES[release]
    official, bootstrapped = f"debian:{suite}-slim", f"iorig-debian:{suite}"
    if not asked and docker.has_image(official):
        return Base(official, release)
    if docker.has_image(bootstrapped):
        return Base(bootstrapped, release)
    if not asked:
        tell(f"Pulling {official}.")
        pull = docker.attempt("pull", "--quiet", official)
        if pull.returncode == 0:
            return Base(official, release)
        tell(f"That failed: {pull.stderr.strip()}")
    tell(f"Making {bootstrapped} from Debian's packages.")
    script = project_root() / "scripts" / "bootstrap-debian.sh"
    command = ["env", f"IORIG_DEBIAN_SUITE={suite}", "sh", str(script), "-"]
    docker.import_image(command, bootstrapped)
    return Base(bootstrapped, release)


def _users_own(docker: Docker, image: str, release: int | None) -> Base:
    if not docker.has_image(image):
        docker.run("pull", "--quiet", image)
    script = '. /etc/os-release && echo "$ID $VERSION_ID"'
    system = docker.run("run", "--rm", "--entrypoint", "sh", image, "-c", script).strip()
    allowed = [release] if release else list(_SUITES)
    for each in allowed:
        if system == f"debian {each}":
            return Base(image, each)
    raise InputError(
        f"the base image {image} holds {system}, and the nodes are to run Debian "
        f"{' or '.join(map(str, allowed))}. Give another --base-image."
    )
