"""The IOR runs that imitate a phase at each scale, and the alternatives tried beside them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log2

from iorig.studies.replay.pattern import Phase
from iorig.system.units import GIB, MIB

BASELINE = "original"
ARMS = {
    BASELINE: "the application's own pattern",
    "larger-transfers": "the same bytes in fewer, larger calls",
    "collective": "collective calls instead of independent ones",
    "independent": "independent calls instead of collective ones",
    "file-per-task": "a file for each task instead of a shared one",
    "shared-file": "one shared file instead of a file for each task",
    "MPIIO": "the same calls",
    "POSIX": "the same calls",
}

_WORD = 8
_LARGEST_TRANSFER = GIB
_LARGE_ENOUGH = 16 * MIB
_GOOD_TRANSFER = 4 * MIB
_LARGEST_FACTOR = 4096
_SHORT_BYTES = 32 * MIB
_SHORT_CALLS = 2048


@dataclass(frozen=True)
class Scale:
    """The site's own limits apply as well."""

    name: str
    tasks: int | None = None
    tasks_per_node: int | None = None
    shortened: bool = False


FULL = Scale("full")
SCALES = (
    Scale("quick", tasks=2, tasks_per_node=2, shortened=True),
    Scale("testbed", tasks=4, tasks_per_node=2, shortened=True),
    FULL,
)


@dataclass(frozen=True)
class Shape:
    """What one task of IOR does in one repetition."""

    api: str
    file_per_process: bool
    collective: bool
    transfer_bytes: int
    calls_per_block: int
    segments: int

    @property
    def calls(self) -> int:
        return self.calls_per_block * self.segments


def fsync_by(phase: Phase) -> str:
    """IOR cannot sync these two, and every arm must sync as the original does."""
    return "afterwards" if phase.api in ("HDF5", "NCMPI") else "engine"


def syncs_each_write(phase: Phase) -> bool:
    """The application did, and IOR can."""
    return phase.fsync_per_write and phase.api == "POSIX"


def shuffles(phase: Phase) -> bool:
    """The application did, and IOR can."""
    return phase.random and _can_shuffle(phase.api, phase.collective)


def _can_shuffle(api: str, collective: bool) -> bool:
    return api in ("POSIX", "MPIIO") and not collective


def possible_transfer(size: int) -> int:
    return min(max(round(size / _WORD), 1) * _WORD, _LARGEST_TRANSFER)


def arms_of(phase: Phase, scale: Scale) -> dict[str, Shape]:
    """Each alternative changes one thing, and keeps the volume, the syncing and the order."""
    original = _imitation(phase, scale)
    return {BASELINE: original} | {
        arm: shape
        for arm, shape in _alternatives(original, phase.tasks)
        if not shuffles(phase) or _can_shuffle(shape.api, shape.collective)
        if not syncs_each_write(phase) or shape.api == "POSIX"
    }


def _imitation(phase: Phase, scale: Scale) -> Shape:
    transfer = possible_transfer(phase.transfer_bytes)
    calls = round(phase.bytes_per_task / transfer)
    if scale.shortened:
        transfer = min(transfer, _SHORT_BYTES)
        # A power of two, so that larger transfers divide the volume evenly.
        calls = min(calls, 2 ** int(log2(_SHORT_BYTES / transfer)), _SHORT_CALLS)
    per_block, segments = _blocks(max(calls, 1), round(phase.block_bytes / transfer))
    # One task has a file to itself either way, and PnetCDF refuses the switch.
    own_files = phase.file_per_process and phase.api != "NCMPI"
    return Shape(phase.api, own_files, phase.collective, transfer, per_block, segments)


def _blocks(calls: int, wanted_per_block: int) -> tuple[int, int]:
    """Calls per block and blocks, as near as they come to what is wanted and within 1% of all."""
    per_block = min(max(wanted_per_block, 1), calls)
    if per_block > calls * 2 / 3:
        return calls, 1
    while calls % per_block > calls / 100:
        per_block -= 1
    return per_block, calls // per_block


def _alternatives(original: Shape, tasks: int) -> Iterator[tuple[str, Shape]]:
    if larger := _with_larger_transfers(original):
        yield "larger-transfers", larger
    if original.api in ("HDF5", "NCMPI"):
        yield "MPIIO", replace(original, api="MPIIO")
    elif original.api == "MPIIO":
        yield "POSIX", replace(original, api="POSIX", collective=False)
    elif original.file_per_process:
        yield "MPIIO", replace(original, api="MPIIO")
    if tasks == 1:
        return
    if original.file_per_process:
        yield "shared-file", replace(original, file_per_process=False)
        return
    if original.collective:
        yield "independent", replace(original, collective=False)
    else:
        api = "MPIIO" if original.api == "POSIX" else original.api
        yield "collective", replace(original, api=api, collective=True)
    if original.api != "NCMPI":
        yield "file-per-task", replace(original, file_per_process=True, collective=False)


def _with_larger_transfers(original: Shape) -> Shape | None:
    size, calls = original.transfer_bytes, original.calls
    if size >= _LARGE_ENOUGH:
        return None
    wanted = min(max(_GOOD_TRANSFER / size, 4), _LARGEST_FACTOR)
    most = min(calls, _LARGEST_FACTOR, _LARGEST_TRANSFER // size)
    factor = min(
        (each for each in range(2, most + 1) if calls % each <= calls / 100),
        key=lambda each: abs(log2(each / wanted)) + 2 * bool(calls % each),
        default=0,
    )
    if not factor:
        return None
    larger_calls = calls // factor
    per_block = max(original.calls_per_block // factor, 1)
    while larger_calls % per_block:
        per_block -= 1
    return replace(
        original,
        transfer_bytes=size * factor,
        calls_per_block=per_block,
        segments=larger_calls // per_block,
    )
