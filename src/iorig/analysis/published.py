"""Other people's measurements, from recipes/published/."""

from typing import NamedTuple

from msgspec import Struct

from iorig.model.errors import unknown_name
from iorig.model.files import read_record
from iorig.model.rows import Row
from iorig.programs.ior.parsing import parse_output, read_text
from iorig.programs.ior.parsing.records import Run
from iorig.system.resources import project_root


class Layout(Struct, frozen=True):
    """An access by so many tasks: what one of the study's figures shows."""

    access: str
    nodes: int
    taskspernode: int


class Notes(Struct, frozen=True, kw_only=True):
    credit: str
    setting: str
    reading: str = ""
    figures: list[Layout] = []


class Place(NamedTuple):
    layout: Layout
    transfer_bytes: int


class Published(Struct, frozen=True):
    notes: Notes
    bandwidths: dict[Place, dict[str, float]]
    """In MiB/s, by API."""


def load_published(name: str) -> Published:
    tables = {file.name: file for file in (project_root() / "recipes/published").glob("*.csv")}
    if name not in tables:
        raise unknown_name("published table", name, tables)
    bandwidths: dict[Place, dict[str, float]] = {}
    for run in parse_output(read_text(tables[name])).runs:
        for phase in run.phases:
            if place := place_of(run, phase.access):
                bandwidths.setdefault(place, {})[run.api] = phase.bw_mib_s
    return Published(read_record(tables[name].with_suffix(".json"), Notes), bandwidths)


def place_of(work: Row | Run, access: str) -> Place | None:
    if not (work.nodes and work.tasks and work.transfer_bytes) or work.tasks % work.nodes:
        return None
    return Place(Layout(access, work.nodes, work.tasks // work.nodes), work.transfer_bytes)
