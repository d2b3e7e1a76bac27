"""Runs the real executables."""

import json
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def iorig(*arguments, status=0, **options):
    """Runs `iorig`, and checks its exit status and that it showed no traceback."""
    done = subprocess.run(
        ["iorig", *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def iorig_json(*arguments, **options):
    return json.loads(iorig(*arguments, "--json", **options).stdout)
