"""The C API, on the mock Lustre."""

import sys

from support import CHECKOUT


def test_the_api_places_reads_back_and_removes(stage, mock_lustre):
    steps = ["start=x", "start=1", "own:./a", "own:./b", "own:./a", "shared:./c", "remove:./b"]
    printed = stage.run(stage.build / "api", stage.watched, 1, 3, *steps, cwd=stage.watched).stdout
    refusal, *own, shared = printed.splitlines()
    assert refusal == "error: start is 'x': give a whole number from 0 to 2147483647"
    assert own == ["1", "6", "1"]
    assert len(set(shared.split(","))) == 3
    assert sorted(stage.targets()) == ["a", "c"]


def test_the_example_builds_against_the_installed_package(stage, mock_lustre):
    example, build = CHECKOUT / "native/placement/example", stage.folder / "build"
    stage.variables["LD_PRELOAD"] = ""
    stage.run("cmake", "-S", example, "-B", build, f"-DCMAKE_PREFIX_PATH={sys.prefix}")
    stage.run("cmake", "--build", build)
    ranks = ["mpirun", "-n", 3, "env", f"LD_PRELOAD={stage.build}/libmock_lustre.so"]
    printed = stage.run(*ranks, build / "checkpoint", stage.watched, "state").stdout
    assert sorted(line.split()[-1] for line in printed.splitlines()) == ["0", "1", "4"]
