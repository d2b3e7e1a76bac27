"""Compute nodes and images may leave out the libraries that only reporting needs."""

from importlib.util import find_spec

from iorig.model.errors import InputError

_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy"}


def missing_libraries() -> str:
    """Which are missing and what to do about it. Empty if none is."""
    missing = [module for module in _LIBRARIES if find_spec(module) is None]
    if not missing:
        return ""
    return (
        f"reports need {' and '.join(_LIBRARIES[module] for module in missing)}, which this "
        f"Python lacks. The results are safe: `pip install {' '.join(missing)}` and use "
        "`iorig report`, or copy the run directory to a machine whose iorig has them."
    )


def require_libraries() -> None:
    if message := missing_libraries():
        raise InputError(message)


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def require_drawing() -> None:
    if not can_draw():
        raise InputError(
            "figures need Matplotlib, which this Python lacks. Run `pip install matplotlib`, or "
            "copy the run directory to a machine whose iorig has it."
        )
