"""Writes a pattern as a JUBE recipe.

JUBE substitutes `$` and evaluates parameters, so a log's own text enters only an XML comment, a
percent-encoded parameter and, cut down to harmless characters, the title.
"""

import re
from pathlib import Path, PurePosixPath

import jinja2
from markupsafe import Markup

from iorig.model.errors import InputError
from iorig.model.files import write_output
from iorig.studies.replay import pattern as patterns
from iorig.studies.replay import shapes
from iorig.studies.replay.description import describe, printable
from iorig.studies.replay.pattern import Pattern, Phase
from iorig.studies.replay.shapes import ARMS, BASELINE, SCALES, Scale, Shape, arms_of
from iorig.system.resources import project_root
from iorig.system.units import short_size

_MARKER = "<!-- Written by `iorig replay`, which overwrites a file that has this line. -->"
_USUAL_TASKS_PER_NODE = 32
"""Darshan does not record the nodes, so this stands in where the site states no limit."""
_LONGEST_NAME = 60


def write_recipe(pattern: Pattern, path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"--out {path}: there is no folder {path.parent}. Make it first.")
    if path.exists() and not _may_be_replaced(path):
        raise InputError(
            f"--out {path} exists, and is no recipe written by `iorig replay`. "
            "Name a new file, such as replay.xml."
        )
    write_output(path, recipe_text(pattern).encode())


def recipe_text(pattern: Pattern) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["in_comment"] = _in_comment
    phases = dict(enumerate(pattern.phases, start=1))
    used = {arm for scale in SCALES for phase in pattern.phases for arm in arms_of(phase, scale)}
    return environment.get_template("recipe.xml.j2").render(
        marker=_MARKER,
        description=[*describe(pattern), "", *pattern.warnings],
        root=project_root(),
        program=_program(pattern.executable),
        phases={number: _phase_row(phase) for number, phase in phases.items()},
        arms=[arm for arm in ARMS if arm in used],
        baseline=BASELINE,
        scales=[_scale(scale, phases) for scale in SCALES],
        unused_shape=("none", 0, 0, "8", "8", "8"),
        usual_per_node=_USUAL_TASKS_PER_NODE,
        set_by_arm="each arm has its own; choose among them with --set arm=NAME,NAME",
        original_name=patterns.PARAMETER,
        original=patterns.to_parameter(pattern),
    )


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(256)
    return not start or _MARKER.encode() in start


def _phase_row(phase: Phase) -> tuple[object, ...]:
    accesses = " ".join(f"-{access[0]}" for access in phase.accesses)
    switches = ["-Y"] * shapes.syncs_each_write(phase) + ["-z"] * shapes.shuffles(phase)
    return phase.tasks, phase.passes, accesses, shapes.fsync_by(phase), " ".join(switches)


def _scale(scale: Scale, phases: dict[int, Phase]) -> dict[str, object]:
    others = "+".join(f"!{each.name}" for each in SCALES[1:])
    tasks = f"min($job[0], {scale.tasks})" if scale.tasks else "$job[0]"
    return {
        "tag": others if scale is SCALES[0] else scale.name,
        "wanted": f"({tasks}, {scale.tasks_per_node or '$job[0]'})",
        "shapes": {
            (number, arm): _shape_row(shape)
            for number, phase in phases.items()
            for arm, shape in arms_of(phase, scale).items()
        },
    }


def _shape_row(shape: Shape) -> tuple[object, ...]:
    return (
        shape.api,
        int(shape.file_per_process),
        int(shape.collective),
        short_size(shape.transfer_bytes),
        short_size(shape.transfer_bytes * shape.calls_per_block),
        short_size(shape.transfer_bytes * shape.calls),
    )


def _program(command_line: str) -> str:
    name = PurePosixPath(command_line.partition(" ")[0]).name
    return re.sub(r"[^\w.+-]", "_", name)[:_LONGEST_NAME] or "the application"


def _in_comment(line: str) -> Markup:
    """A comment knows no escapes, and may not hold two hyphens in a row."""
    return Markup(re.sub("-(?=-)", "- ", printable(line)).rstrip())
