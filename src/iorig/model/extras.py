"""What a study reads of a launch, beside what the program does."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from iorig.model.doubts import Flag
from iorig.model.program import LaunchOutput


class Extras(Struct, frozen=True):
    """They are added to each measurement of the launch."""

    notes: dict[str, str] = {}
    flags: tuple[str, ...] = ()


class ExtraReader(Struct, frozen=True):
    """It sees the launches of every recipe, so it must be quick where it finds nothing."""

    read: Callable[[LaunchOutput], Extras]
    flags: Sequence[Flag] = ()
