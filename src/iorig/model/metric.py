"""A figure that a program measures."""

from typing import Literal

from msgspec import Struct


class Metric(Struct, frozen=True):
    name: str
    unit: str = ""
    better: Literal["lower", "higher"] = "lower"
    title: str = ""
    """What a sentence calls it, if not by its name: `open time`."""
    rate: "Metric | None" = None
    """For a time, the work done in it. That is judged where the amounts of work differ."""
    shown_as_rate: bool = False
    """Tables and figures show the rate, as people quote a bandwidth and not a total time."""
    at_limit: "Metric | None" = None
    """For a rate, what it was at a time limit, before the slower tasks caught up."""

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def shown(self) -> "Metric":
        return self.judged(unequal_work=self.shown_as_rate)

    def judged(self, *, unequal_work: bool) -> "Metric":
        return self.rate if self.rate and unequal_work else self

    def cost(self, value: float) -> float:
        """More is worse, whichever way the metric points."""
        return value if self.better == "lower" else 1 / value


WALL_TIME = Metric("wall_s", "s", title="wall time")
"""Of the whole launch, start-up included. Every measurement of a live launch has this value."""
