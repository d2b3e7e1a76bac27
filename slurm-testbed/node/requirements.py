"""Writes what the image needs of pyproject.toml: requirements.py PYPROJECT true|false FOLDER.

The second argument says whether the image must be able to write reports.
"""

import sys
from pathlib import Path

import tomllib

pyproject, reporting, folder = Path(sys.argv[1]), sys.argv[2] == "true", Path(sys.argv[3])
project = tomllib.loads(pyproject.read_text())["project"]
left_out = () if reporting else ("matplotlib",)
wanted = (each for each in project["dependencies"] if not each.startswith(left_out))

packages = folder / "packages"
(packages / "iorig.dist-info").mkdir(parents=True)
(packages / "iorig.dist-info/METADATA").write_text(f"Name: iorig\nVersion: {project['version']}\n")
(packages / "iorig.pth").write_text("/opt/iorig/src\n")
(folder / "requirements.txt").write_text("\n".join(wanted))
