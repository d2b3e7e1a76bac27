#!/bin/sh
# Makes the environment in which /opt/iorig/src runs as the installed `iorig`.
#
#   install-python.sh PYPROJECT true|false   (whether it must be able to write reports)
set -eu

venv=/opt/iorig/.venv
python3 -m venv --without-pip $venv
$venv/bin/python - "$@" >/tmp/requirements.txt <<'PYTHON'
import pathlib, sys, sysconfig, tomllib

project = tomllib.loads(pathlib.Path(sys.argv[1]).read_text())["project"]
for requirement in project["dependencies"]:
    if sys.argv[2] == "true" or not requirement.startswith(("matplotlib", "scipy")):
        print(requirement)

packages = pathlib.Path(sysconfig.get_path("purelib"))
(packages / "iorig.pth").write_text("/opt/iorig/src\n")
(packages / "iorig.dist-info").mkdir()
(packages / "iorig.dist-info/METADATA").write_text(f"Name: iorig\nVersion: {project['version']}\n")
PYTHON
pip --python $venv/bin/python install --quiet --no-cache-dir --disable-pip-version-check \
    --cert /etc/ssl/certs/ca-certificates.crt --requirement /tmp/requirements.txt

printf '#!%s\nfrom iorig.cli import main\n\nmain()\n' $venv/bin/python >$venv/bin/iorig
chmod 755 $venv/bin/iorig
