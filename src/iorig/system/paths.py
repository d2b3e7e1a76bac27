"""Paths as people type them."""

from pathlib import Path


def typed_path(text: str | Path) -> Path:
    """With `~` expanded. As in a shell, a `~name` that is no user's stays as it is."""
    try:
        return Path(text).expanduser()
    except RuntimeError:
        return Path(text)
