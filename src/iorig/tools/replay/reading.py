"""Reads a log or its text. PyDarshan runs in a child process: its C library can abort or hang."""

import importlib.util
import signal
import sys
import tempfile
from pathlib import Path

import msgspec

from iorig.model.errors import InputError
from iorig.system.process import ToolTimedOut, run_tool
from iorig.system.units import MIB
from iorig.tools.replay import container, parser_text
from iorig.tools.replay.records import Log

_BASE_SECONDS = 120
_SECONDS_PER_MIB = 10


def read_log(path: Path, time_limit: float | None = None) -> Log:
    if not path.is_file():
        what = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {what}. Name one Darshan log, such as app.darshan.")
    if parser_text.is_parser_text(path):
        return parser_text.read(path)
    checked = container.check(path)
    if importlib.util.find_spec("darshan") is None:
        raise InputError(
            "reading a binary Darshan log needs PyDarshan, which is not installed. Name the text "
            "that `darshan-parser --show-incomplete` prints of it, install iorig's extra `replay`, "
            f"or run: {sys.executable} -m pip install darshan"
        )
    if time_limit is None:
        time_limit = _BASE_SECONDS + _SECONDS_PER_MIB * path.stat().st_size // MIB
    with tempfile.TemporaryDirectory(prefix="iorig-replay-") as folder:
        copy, result = Path(folder, "log.darshan"), Path(folder, "log.msgpack")
        checked.write_standard_copy(copy)
        if failure := _run_child(copy, result, time_limit):
            raise InputError(
                f"PyDarshan could not read {path}: {failure}. If a newer Darshan wrote the log, "
                "upgrade PyDarshan; otherwise name the text that darshan-parser prints of it."
            )
        log = msgspec.msgpack.decode(result.read_bytes(), type=Log)
    return msgspec.structs.replace(log, warnings=checked.warnings + log.warnings)


def _run_child(log: Path, result: Path, time_limit: float) -> str:
    """Why it failed, or nothing."""
    try:
        child = run_tool(
            [sys.executable, "-m", "iorig.tools.replay.pydarshan", log, result],
            cwd=log.parent,  # Takes any core dump, and holds no module to shadow a real one.
            timeout_s=time_limit,
        )
    except ToolTimedOut:
        return f"it had not finished after {time_limit:g} s"
    if child.returncode < 0:
        return f"it crashed ({signal.strsignal(-child.returncode)})"
    if child.returncode > 0:
        return child.cause.splitlines()[-1].rstrip(".")
    return ""
