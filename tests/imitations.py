"""Puts an imitation of IOR or mdtest first on the PATH."""

import os
import sys

from support import CHECKOUT


def install(name, release, folder, monkeypatch):
    (folder / "bin").mkdir()
    source = (CHECKOUT / f"tests/imitated_{name}.py").read_text()
    if release == 3:
        # iorig may search the program's file for this.
        source = source.replace("warningAsErrors", "")
    program = folder / "bin" / name
    program.write_text(
        f"#!{sys.executable} -S\nimport sys; sys.argv.insert(1, '{release}')\n{source}"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return program
