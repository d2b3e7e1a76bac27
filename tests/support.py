"""Runs the real executables."""

import csv
import fcntl
import io
import json
import os
import subprocess
import time
from pathlib import Path
from xml.sax.saxutils import escape

CHECKOUT = Path(__file__).resolve().parent.parent


def iorig(*arguments, status=0, under=(), **options):
    """Runs `iorig`, and checks its exit status and that it showed no traceback."""
    command = [*under, "iorig", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def iorig_json(*arguments, **options):
    return json.loads(iorig(*arguments, "--json", **options).stdout)


def exported(run):
    return list(csv.DictReader(io.StringIO(iorig("export", run).stdout)))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)


def build_once(tmp_path_factory, name, sources, *options):
    """Builds a CMake project once for all pytest workers, and returns the folder."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    folder.mkdir(exist_ok=True)
    configure = ["-S", sources, "-B", folder, *options, "-DCMAKE_BUILD_TYPE=None"]
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for arguments in (configure, ["--build", folder, "-j2"]):
            done = subprocess.run(
                ["cmake", *arguments], capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stdout + done.stderr
    return folder


def write_recipe(path, **parameters):
    """A recipe of two arms with no includes. `command` and `prepare` are shell text."""
    parameters = {"arm": "a,b", "baseline": "a", "point": "", "command": "true"} | parameters
    lines = [
        f'<parameter name="{name}"'
        + ' separator="|||"' * (name in ("command", "prepare"))
        + f">{escape(str(value))}</parameter>"
        for name, value in parameters.items()
    ]
    path.write_text(
        '<jube>\n<benchmark name="test" outpath="out">\n<parameterset name="study">\n'
        + "\n".join(lines)
        + '\n</parameterset>\n<step name="launch"><use>study</use>'
        '<use from="platform.xml">site</use><do>$command</do></step>\n</benchmark>\n</jube>\n'
    )
    return path
