"""What a run will launch: JUBE's expansion of a recipe, grouped into points."""

from collections.abc import Iterator

from msgspec import Struct

from iorig.model.stonewall import Stonewall

CONTROL_ARM = "control"

# What a stored command may rely on.
DATA_VARIABLE = "IORIG_DATA"
ENGINE_VARIABLE = "IORIG_ENGINE"
IMAGE_VARIABLE = "IORIG_IMAGE"
IOR_RELEASE_VARIABLE = "IORIG_IOR_RELEASE"
RECIPE_HOME_VARIABLE = "IORIG_RECIPE_HOME"


class Pattern(Struct, frozen=True, kw_only=True):
    """A `<pattern>` of a recipe."""

    name: str
    regex: str
    type: str = "string"
    unit: str = ""
    mode: str = "pattern"
    """Any other makes it a derived pattern, which JUBE computes from the others."""
    dotall: bool = False
    default: str | None = None
    files: list[str] = []
    """Those that an `<analyser>` searches for it, in order."""


class Configuration(Struct, frozen=True, kw_only=True):
    """One arm at one point. What the recipe does not state is None."""

    arm: str
    command: str
    program: str = "ior"
    """The module of `iorig.programs` that reads its output: the recipe's `programKind`."""
    prepare: str = ""
    launcher: str = ""
    """What starts the ranks, for the check before a job's rounds."""
    node_launcher: str = ""
    """What starts one task on each node, for removing many files."""
    api: str = ""
    nodes: int | None = None
    tasks: int | None = None
    transfer_bytes: int | None = None
    block_bytes: int | None = None
    segments: int | None = None
    repetitions: int = 1
    written_bytes: int | None = None
    """By one repetition, for a program whose work is not tasks x block x segments."""
    files: int | None = None
    """The inodes that it needs at once, where they are many."""
    stonewall: Stonewall | None = None
    directory: str = ""
    """Where `prepare` and `command` run, if not in the launch's own folder."""
    executables: list[str] = []
    """The files to fingerprint, where the recipe names them."""
    patterns: list[Pattern] = []
    parameters: dict[str, str] = {}
    """The recipe's parameters as expanded, less the site's and the ones that are shell code."""

    @property
    def metric(self) -> str:
        """The one that the recipe asks to have judged. Empty leaves that to the program."""
        return self.parameters.get("metric", "").strip()

    @property
    def uses_engine(self) -> bool:
        return ENGINE_VARIABLE in self.command

    @property
    def uses_image(self) -> bool:
        return IMAGE_VARIABLE in self.command

    @property
    def bytes_per_pass(self) -> int | None:
        """What one repetition writes. Under a time limit, only a pilot can tell."""
        if self.stonewall:
            return None
        if self.written_bytes is not None:
            return self.written_bytes
        if self.tasks is None or self.block_bytes is None or self.segments is None:
            return None
        return self.tasks * self.block_bytes * self.segments


class Point(Struct, frozen=True, kw_only=True):
    """The configurations that are compared with each other, and run together in a round."""

    values: dict[str, str]
    baseline: str
    configurations: list[Configuration]
    skipped: str = ""
    """The limit of the site that this point exceeds, if any."""

    @property
    def label(self) -> str:
        return point_label(self.values)

    @property
    def nodes(self) -> int:
        return max(configuration.nodes or 1 for configuration in self.configurations)

    @property
    def tasks(self) -> int:
        return max(configuration.tasks or 1 for configuration in self.configurations)


class Plan(Struct, frozen=True, kw_only=True):
    points: list[Point]
    columns: list[str] = []
    """The recipe's own parameters, which an export adds after the fixed columns."""

    def configurations(self, *, runnable_only: bool = False) -> Iterator[Configuration]:
        for point in self.points:
            if not (runnable_only and point.skipped):
                yield from point.configurations

    def peak_files(self, *, runnable_only: bool = False) -> int:
        configurations = self.configurations(runnable_only=runnable_only)
        return max((each.files or 0 for each in configurations), default=0)


def point_label(values: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in sorted(values.items()))
