"""A figure that a contract asks for."""

from typing import Literal

from msgspec import Struct


class RateUnit(Struct, frozen=True):
    name: str
    of: Literal["bytes", "operations"]
    size: float
    """In bytes or operations per second."""


class Target(Struct, frozen=True, kw_only=True):
    workload: str
    operation: str
    at_least: float
    unit: RateUnit
    nodes: int | None = None
    """None asks for the largest point."""
    line: int = 0
    """In the file that it was read from."""

    # What it names in the plan. These are filled in anew whenever the run is planned.
    point: str = ""
    arm: str = ""
    metric: str = ""
    factor: float = 1
    """Turns a value of the metric into the target's unit."""
