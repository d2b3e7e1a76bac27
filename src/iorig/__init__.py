"""Reproducible parallel I/O benchmarks. The names here are the public Python API."""

from iorig.api import read_rows, read_verdicts
from iorig.model.errors import InputError

__all__ = ["InputError", "read_rows", "read_verdicts"]
