"""Finds the top-level folders (recipes, sites, containers...), in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def project_root() -> Path:
    """A folder laid out as the checkout is, complete enough to `pip install` from."""
    packaged = _PACKAGE / "_tree"
    return packaged if packaged.is_dir() else _PACKAGE.parent.parent
