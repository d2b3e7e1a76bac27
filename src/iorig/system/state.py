"""Where iorig remembers, for one user, what belongs to no run directory."""

import os
from pathlib import Path


def state_home() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "iorig"
