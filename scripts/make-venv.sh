#!/bin/sh
# Makes a virtual environment that can build iorig, or repairs one: make-venv.sh FOLDER
#
# It takes python3, or else the newest python3.N on the PATH. PYTHON names another.
set -eu

venv=$1
oldest=$(sed -n 's/^requires-python = ">=3\.\(.*\)"/\1/p' "$(dirname "$0")/../pyproject.toml")

# Whether a Python is new enough, and has a module.
suits() {
    "$1" -c "import sys, $2; sys.exit(sys.version_info < (3, $oldest))" 2>/dev/null
}

find_python() {
    if [ -n "${PYTHON:-}" ]; then
        suits "$PYTHON" ensurepip && echo "$PYTHON"
        return
    fi
    for python in python3 $(seq -f python3.%g 30 -1 "$oldest"); do
        suits "$python" ensurepip && echo "$python" && return
    done
}

if ! suits "$venv/bin/python" pip; then
    python=$(find_python) || {
        echo "iorig: this needs Python 3.$oldest or later with its venv module, and" \
            "${PYTHON:-every python3 on the PATH} is older or lacks the module." >&2
        echo "Install or load such a Python, or name it: make PYTHON=/path/to/python3" >&2
        exit 2
    }
    "$python" -m venv --clear "$venv"
fi

# Older releases of pip lack --config-settings. JUBE is built with setuptools and wheel.
"$venv/bin/python" -m pip install --quiet 'pip>=23.1' 'scikit-build-core>=0.10' setuptools wheel
