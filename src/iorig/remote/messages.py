"""The JSON that `iorig login-node` reads and prints."""

import msgspec
from msgspec import Struct

from iorig.model.manifest import Manifest
from iorig.model.plan import Plan
from iorig.running.journal import Launched


class ToObserve(Struct, frozen=True):
    manifest: Manifest
    plan: Plan
    needed_bytes: int


class Said(Struct, frozen=True, tag=True):
    message: str


class Submitted(Struct, frozen=True, tag=True):
    job: str


class Finished(Struct, frozen=True, tag=True):
    launch: Launched
    archive: bytes
    """Its folder and the allocations, so that results come home while the run goes on."""


class Answer(Struct, frozen=True, tag=True):
    """The last line."""

    result: msgspec.Raw = msgspec.Raw(b"null")
    error: str = ""


Line = Said | Submitted | Finished | Answer
