"""Which files a command is taken to run."""

import os

import pytest

from iorig.model.errors import InputError
from iorig.model.plan import Configuration
from iorig.programs.command.executables import find_executables
from iorig.running.machines import Host

LAUNCHER = "mpirun --bind-to core -np 2"


@pytest.fixture
def found(tmp_path):
    for name in ("app", "other", "my app", "bin/tool", "bin/python3", "sub/deep"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("#!/bin/sh\n")
        (tmp_path / name).chmod(0o755)
    for name in ("script.py", "job.sh", "out.txt", "lib.so"):
        (tmp_path / name).write_text("text")
    host = Host({"PATH": f"{tmp_path}/bin", "HERE": str(tmp_path)})

    def find(command, **more):
        more.setdefault("directory", str(tmp_path))
        configuration = Configuration(arm="a", command=command, launcher=LAUNCHER, **more)
        executables = find_executables([configuration], host, None)
        return {os.path.relpath(each.path, tmp_path) for each in executables}

    return find


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"{LAUNCHER} ./app out.txt ./out.txt", {"app"}),
        (f"{LAUNCHER} tool", {"bin/tool"}),
        (f"export A=1\n \\\n{LAUNCHER} \\\n --oversubscribe tool", {"bin/tool"}),
        ("A=1 B='x y' tool >out.txt 2>&1", {"bin/tool"}),
        ("env A=1 timeout 5s nice -n 3 ./app", {"app"}),
        ("python3 -u script.py out.txt", {"bin/python3", "script.py"}),
        ("python3 -m module out.txt", {"bin/python3"}),
        ("bash job.sh out.txt", {"job.sh"}),
        ("sh -ec 'tool; ./app'", {"bin/tool", "app"}),
        ("'./my app' | tool && $HERE/other", {"my app", "bin/tool", "other"}),
        ("cd sub && ./deep", {"sub/deep"}),
        (r"eval $' ./app \x24\x24\x0atool '", {"app", "bin/tool"}),
        ("P=app; ./$P", {"app"}),
        ("profiler --fast ./app", {"app"}),
        ("LD_PRELOAD=./lib.so ./app", {"lib.so", "app"}),
        ("tool -o app app.c && ./app", {"bin/tool"}),
        ("cp ./other ./app; ./app", {"other"}),
        ("# it's a comment\nfor i in 1 2; do tool; done", {"bin/tool"}),
        ('"$IORIG_DATA/made"', set()),
    ],
)
def test_programs_and_scripts_are_found_and_data_is_not(found, command, files):
    assert found(command) == files


def test_what_prepare_builds_is_left_out(found):
    assert found("./app", prepare="cc -o app app.c") == set()


def test_a_recipe_may_name_the_files(found):
    assert found("./app", executables=["./lib.so", "tool"]) == {"lib.so", "bin/tool"}
    assert found("./app", executables=["none"]) == set()


def test_a_missing_program_is_refused_before_any_launch(found, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"there is no .*/gone"):
        found(f"{LAUNCHER} ./gone")
    with pytest.raises(InputError, match="--set directory="):
        found("./app", directory="")
