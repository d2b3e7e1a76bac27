"""Login nodes and images may leave out Matplotlib, which only figures need."""

from importlib.util import find_spec

from iorig.model.errors import InputError


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def require_drawing() -> None:
    if not can_draw():
        raise InputError(
            "figures need Matplotlib, which this Python lacks. Run `pip install matplotlib`, or "
            "copy the run directory to a machine whose iorig has it."
        )
