"""What `iorig tune` races. Each candidate is an arm of every point of the plan."""

from typing import Literal

from msgspec import Struct

DEFAULTS = "defaults"
"""The arm with the recipe's own settings."""

Stage = Literal["race", "check", "confirm"]


class Candidate(Struct, frozen=True, kw_only=True):
    settings: dict[str, str] = {}
    """Where it differs from the recipe, by the names of --over."""
    without: dict[str, str] = {}
    """For each setting that can be left out alone, the arm that then remains."""
    raced: bool = False
    """The others are there to show whether each of the winner's settings matters."""
    environment: dict[str, str] = {}
    """The `env.` and `hint.` settings that it amounts to."""
    needs_change: list[str] = []
    """The settings that neither a variable nor a folder's layout can give to a program."""


class Proposal(Struct, frozen=True):
    settings: dict[str, str]
    why: str


class Tuning(Struct, frozen=True, kw_only=True):
    over: dict[str, list[str]] = {}
    proposals: list[Proposal] = []
    """What is raced without --over."""
    switches_library: bool = False
    """A hint for ROMIO also means leaving OMPIO, which is then a setting in its own right."""
    confirm_rounds: int | None = None
    """From --rounds."""
    most_confirm_rounds: int | None = None
    """From --max-rounds."""
    candidates: dict[str, Candidate] = {}
    """By arm, the defaults first."""
    refused: dict[str, str] = {}
    """The combinations that are not in the plan, each with the reason."""
    own_values: dict[str, str] = {}
    """The recipe's, for those tuned names that have one value at every point."""
    own_environment: dict[str, str] = {}
    """The `env.` and `hint.` settings that the defaults have already."""
    subject: str = ""
    """Sentences on which of the recipe's arms and points are tuned."""


def label_of(settings: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items()) or DEFAULTS
