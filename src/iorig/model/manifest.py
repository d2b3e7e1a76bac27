"""What was run, on what, and with which settings."""

import math
import shlex
from typing import Literal

from msgspec import Struct

from iorig.model.errors import InputError
from iorig.model.target import Target
from iorig.model.tuning import Tuning

FORMAT_VERSION = 1
STAND_IN = "stand-in"
DEFAULT_MAX_ROUNDS = 20
FEWEST_ROUNDS = 4
"""No interval exists before this round, so no point stops sooner."""

EngineKind = Literal["ior", "builtin"]


class Site(Struct, frozen=True, kw_only=True):
    """A machine, as its platform.xml describes it. A resumed run may change all of it."""

    name: str
    scheduler: str = "local"
    """A module of `iorig.schedulers`."""
    prefix: str = ""
    """The command that leads to the login node, where that is not this machine."""
    scratch: str = ""
    prologue: str = ""
    partition: str = ""
    account: str = ""
    reservation: str = ""
    qos: str = ""
    submit_arguments: str = ""
    time_limit: str = ""
    max_nodes: int | None = None
    max_tasks_per_node: int | None = None
    peak_mib_s: float | None = None
    parameters: dict[str, str] = {}
    """Every parameter of the site that is the same for all configurations."""
    variables: dict[str, str] = {}
    """Set after the prologue, for a run that is resumed or repeated. An empty one is unset."""

    def words_of(self, setting: Literal["prefix", "submit_arguments"]) -> list[str]:
        try:
            return shlex.split(getattr(self, setting))
        except ValueError as error:
            cause = f"{setting} of site {self.name} is no list of words: {error}"
            raise InputError(cause) from error

    @property
    def usable_peak_mib_s(self) -> float | None:
        return self.peak_mib_s if self.peak_mib_s and 0 < self.peak_mib_s < math.inf else None


class Engine(Struct, frozen=True, kw_only=True):
    """The benchmark program, as found where the ranks run."""

    kind: EngineKind
    path: str
    sha256: str
    apis: list[str]
    pdi_runtime: str = ""
    """The version of the PDI it loads, STAND_IN, or empty with no PDI backend."""
    release: int = 3
    """The major release of IOR whose flags and habits it has."""
    passed_over: str = ""
    """Why `auto` took this engine, though an `ior` is on the PATH."""


class Executable(Struct, frozen=True, kw_only=True):
    """A program or script that launches run, as found where the ranks run."""

    name: str
    """As the command names it."""
    path: str
    """Absolute, with its links unresolved, so that pointing one elsewhere is noticed."""
    sha256: str
    in_image: bool = False


class Image(Struct, frozen=True, kw_only=True):
    path: str
    """Where the ranks find it."""
    sha256: str
    engine: Engine | None = None
    """The one inside it."""
    mpi_library: str = ""
    """The file that this engine loads: the image's own, or the host's bound in."""


class Stack(Struct, frozen=True, kw_only=True):
    """The software and storage under a run. A resumed run must find the same."""

    engine: Engine | None = None
    """The image's if every arm runs in one, and else the machine's. None if no arm runs IOR."""
    executables: list[Executable] = []
    """Those of every other program."""
    scratch: str
    filesystem: str
    mount_point: str
    ost_bytes_per_s: int = 0
    """The limit that the testbed puts on each OST, or 0 for none."""
    link_bytes_per_s: int = 0
    """The limit that the testbed puts on each node's link, or 0 for none."""
    image: Image | None = None
    versions: dict[str, str] = {}
    """Of iorig, Python, MPI, the kernel, and each package of an active Spack environment."""
    spack_lock_sha256: str = ""
    environment: dict[str, str] = {}
    """The variables that tune MPI, MPI-IO and HDF5, hints among them."""
    mpi_io: list[str] = []
    """The MPI's own MPI-IO libraries, if an arm chooses one and they can be told."""

    @property
    def builds(self) -> dict[str, str]:
        """What tells this build of each program from another, by the name a message gives it."""
        found = {
            f"SHA-256 of {each.name}{' in the image' if each.in_image else ''}": each.sha256
            for each in self.executables
        }
        if self.engine:
            found["engine"] = f"{self.engine.kind} at {self.engine.path}"
            found["engine's SHA-256"] = self.engine.sha256
            found["PDI"] = self.engine.pdi_runtime
        return found


class Settings(Struct, frozen=True, kw_only=True):
    scale: str = "quick"
    overrides: dict[str, str] = {}
    rounds: int = 10
    """Of each point. With `until_decided`, the most."""
    until_decided: bool = False
    budget_s: float | None = None
    seed: int = 0
    control: bool = False
    margin_percent: float = 5.0
    timeout_s: float = 3600.0
    keep: bool = False
    engine: Literal["auto", "ior", "builtin"] = "auto"
    scratch: str = ""
    """As asked for. The stack holds the directory that was used."""
    image: str = ""
    skip_unavailable: bool = False
    """Arms that the engine or the MPI cannot run are left out, where they would stop the run."""
    tuning: Tuning | None = None
    targets: list[Target] = []


class Manifest(Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    iorig_version: str
    created: str
    """ISO 8601, in UTC."""
    recipe: str
    question: str = ""
    """The first line of the recipe's comment."""
    site: Site
    settings: Settings
    versions: dict[str, str] = {}
    """Of the programs that made the plan."""
    stack: Stack | None = None
    """None until the run has been where its ranks run, and for imported results."""
    imported_from: list[str] = []
    left_out: dict[str, str] = {}
    """The arms that --skip-unavailable took out of the plan, each with the reason."""
    anonymous: bool = False
    """`iorig bundle --anonymous` has replaced its names and paths."""

    @property
    def recipe_overrides(self) -> dict[str, str]:
        """What --set changed in the experiment, as opposed to the site."""
        of_the_site = {"launcher", "node_launcher", *self.site.parameters}
        overrides = self.settings.overrides.items()
        return {name: value for name, value in overrides if name not in of_the_site}
