"""Runs commands in an image, with Apptainer or else SingularityCE.

The two began as one program and take the same options. They differ in their own name, and in the
prefix of their variables.
"""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from iorig.model.errors import InputError
from iorig.system.process import ToolResult, run_tool

APPTAINER, SINGULARITY = "apptainer", "singularity"

# The first to read SINGULARITY_MOUNT. An older one would ignore it, and bind no scratch space.
_OLDEST_SINGULARITY = (3, 9)
_START_TIMEOUT_S = 300
_VERSION = re.compile(r"(\S+) version (\d+)\.(\d+)(\S*)")
_PREFIX = re.compile(r"^(?:APPTAINER|SINGULARITY)(?=(?:ENV)?_)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ADVICE = {
    r"user namespace|setgroups|uid_map": (
        "Without its setuid part, {title} needs unprivileged user namespaces. Ask the "
        "administrator for either."
    ),
    r"while extracting": (
        "Unpacking an image takes a working unsquashfs, and room in $TMPDIR or ${prefix}_TMPDIR. "
        "If you have both, copy or build the image again."
    ),
    r"squashf|image format|input/output error|executable file not found": (
        "Copy or build the image again.{without_fuse}"
    ),
    r"mount source": "Correct that path in the site's image_binds, or in {prefix}_BIND.",
}
# SingularityCE unpacks the image by itself.
_WITHOUT_FUSE = (
    " If it is sound and FUSE is closed to you, put `export APPTAINER_UNSQUASH=1` in the site's "
    "prologue."
)


@dataclass(frozen=True)
class Runtime:
    name: str
    path: str

    @property
    def prefix(self) -> str:
        return self.name.upper()

    def own_variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """With the other program's variables renamed for this one, whose own come first."""
        renamed = {_PREFIX.sub(self.prefix, name): value for name, value in environment.items()}
        return renamed | {name: environment[name] for name in renamed.keys() & environment.keys()}

    def version(self, environment: Mapping[str, str]) -> str:
        """Apptainer's is a bare number. Any other program's name comes before it."""
        done = _capture([self.path, "--version"], environment)
        said = _VERSION.search(done.stdout)
        if said is None:
            raise InputError(
                f"`{self.path} --version` names no version of Apptainer or SingularityCE "
                f"({_cause(done)}). Load the module of one that works."
            )
        product, major, minor, rest = said.groups()
        number = f"{major}.{minor}{rest}"
        if product == APPTAINER:
            return number
        if (int(major), int(minor)) < _OLDEST_SINGULARITY:
            raise InputError(
                f"{self.path} is {product} {number}, and images need Apptainer, or SingularityCE "
                f"{'.'.join(map(str, _OLDEST_SINGULARITY))} or later. Load a newer module, or "
                "install conda-forge's `apptainer`."
            )
        return f"{product} {number}"

    def execute(self, image: str, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        """What a command prints in an image."""
        done = _capture([self.path, "exec", image, *command], environment)
        if done.returncode == 0:
            return done.stdout_bytes
        cause, title = _cause(done), self.name.capitalize()
        without_fuse = _WITHOUT_FUSE if self.name == APPTAINER else ""
        fitting = (
            text.format(title=title, prefix=self.prefix, without_fuse=without_fuse)
            for sign, text in _ADVICE.items()
            if re.search(sign, cause.replace(image, ""), re.I)
        )
        advice = next(fitting, f"`{self.name} --debug exec {image} true` shows more.")
        raise InputError(f"{title} cannot start {image}: {cause}\n{advice}")


def find_runtime(environment: Mapping[str, str]) -> Runtime:
    for name in (APPTAINER, SINGULARITY):
        if path := shutil.which(name, path=environment["PATH"]):
            return Runtime(name, path)
    if environment.get("IORIG_SHARED_HOST") == "1":
        raise InputError("this testbed has no Apptainer. Give it one: iorig testbed up --apptainer")
    raise InputError(
        "images need Apptainer or SingularityCE, and neither `apptainer` nor `singularity` is on "
        "the PATH. Load its module (for a run, in the site's prologue), or install conda-forge's "
        "`apptainer`."
    )


def _cause(done: ToolResult) -> str:
    lines = _COLOUR.sub("", done.stderr).splitlines()
    said = [
        " ".join(line.split()) for line in lines if line and not line.startswith(("INFO", "WARN"))
    ]
    return " ".join(said[-3:]) or f"exit status {done.returncode}"


def _capture(command: list[str], environment: Mapping[str, str]) -> ToolResult:
    return run_tool(command, env=environment, cwd="/", timeout_s=_START_TIMEOUT_S)
