"""Reads launches with every program and study that there is."""

from iorig import registry
from iorig.results.measuring import Measurer


def measurer_for(metric: str = "") -> Measurer:
    """`metric` is judged in place of the recipe's, wherever a program has it."""
    readers = [study.reader for study in registry.studies().values() if study.reader]
    return Measurer(registry.programs(), readers, metric=metric)
