"""The reasons to doubt a number."""

from msgspec import Struct

STAND_IN_SUFFIX = " stand-in"


class Flag(Struct, frozen=True):
    """Something about one measurement that may mislead. Its code is stable."""

    code: str
    meaning: str
    advice: str
    """What to change."""
    excludes: bool = False
    """It keeps the measurement's pair out of a verdict. Other flags only annotate."""
    order: int = 200
    """A measurement lists its flags by this number."""

    @property
    def invalidates(self) -> bool:
        """An unpaired measurement is sound, and lacks only a partner."""
        return self.excludes and self.code != "unpaired"


class Caveat(Struct, frozen=True):
    """What a number must never be quoted without: that something in its making was not real.

    One named `X stand-in` also renames the arm X, and keeps `compare` from mixing it with a real X.
    """

    name: str
    meaning: str
