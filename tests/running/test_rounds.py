"""Order, growth and resuming."""

import json
import os
import shutil

import pytest
from support import CHECKOUT, exported, iorig, iorig_json


def test_arms_run_in_adjacent_shuffled_rounds_fixed_by_the_seed(study):
    study.run("--seed", 7, "--control", "--rounds", 10)
    launched = study.launched()
    rounds = [launched[start : start + 3] for start in range(0, len(launched), 3)]
    assert [{each[:2] for each in round_} for round_ in rounds] == [
        {(point, number)} for number in range(1, 11) for point in (0, 1)
    ]
    orders = [tuple(each[3] for each in round_) for round_ in rounds]
    assert {tuple(sorted(order)) for order in orders} == {(0, 1, 2)}
    assert len(set(orders)) > 3

    study.journal.unlink()
    iorig("run", study.out, "--out", study.out.with_name("again"), "--no-report")
    assert study.launched() == launched


def test_more_rounds_are_added_and_none_is_repeated_or_hidden(study):
    study.run("--rounds", 2)
    study.run("--rounds", 3, "--timeout", 99, "--margin", 0, "--set", "max_nodes=4")
    study.run("--rounds", 1)
    assert len(study.launched()) == len(set(study.launched())) == 12
    assert study.status() == dict(planned=12, done=12, failed=0, skipped=0, pending=0)


def test_a_failed_round_is_run_again_whole_and_its_good_launch_stays_unpaired(study):
    failing = '[[ $ARM == b && $IORIG_DATA == *point-1-round-2* ]] && { echo "error: no"; exit 3; }'
    assert "error: no" in study.run("--rounds", 2, hook=failing, status=1).stderr
    assert study.status() == dict(planned=8, done=7, failed=1, skipped=0, pending=0)
    assert "error: no" in iorig("status", study.out).stdout

    study.run()
    assert sorted(study.launched()[8:]) == [(1, 2, 2, 0), (1, 2, 2, 1)]
    unpaired = [row for row in exported(study.out) if "unpaired" in row["flags"]]
    assert {(row["point"], row["arm"], row["round"]) for row in unpaired} == {("size=2", "a", "2")}


def test_a_command_that_never_worked_may_be_mended(study):
    working = study.recipe.read_text()
    study.recipe.write_text(working.replace("cat ", "kat "))
    assert "not found" in study.run("--rounds", 1, status=1).stderr
    study.recipe.write_text(working)
    study.run()
    assert study.status()["done"] == 4


def test_a_failing_prepare_fails_the_launch(study):
    prepare = '<parameter name="prepare">echo no stripes; false</parameter></parameterset>'
    study.recipe.write_text(study.recipe.read_text().replace("</parameterset>", prepare))
    assert "no stripes" in study.run("--rounds", 1, status=1).stderr
    assert study.launched() == []


def test_skipped_points_run_once_the_site_allows_them(study):
    study.recipe.write_text(study.recipe.read_text().replace("size", "nodes"))
    assert "cannot hold 2 of the 4" in study.run("--rounds", 1).stderr
    assert study.status() == dict(planned=4, done=2, failed=0, skipped=2, pending=0)
    study.run("--set", "max_nodes=2")
    assert study.status()["done"] == 4


def test_resume_refuses_another_experiment_and_shows_the_difference(study, tmp_path):
    study.run("--rounds", 1)
    manifest = (study.out / "manifest.json").read_text()

    def refusal(*more, **options):
        return study.run("--rounds", 2, *more, status=2, **options).stderr

    assert "--set size: was none, is now 1,3" in refusal("--set", "size=1,3")
    assert "file system: was" in refusal("--scratch", "/dev/shm")

    # Only its help is asked for, so a script will do as the other engine.
    (tmp_path / "ior").write_text("#!/bin/sh\necho 'API for I/O [POSIX] (runtime: PDI 1.10.1)'\n")
    (tmp_path / "ior").chmod(0o755)
    changed = refusal(env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "engine: was builtin at" in changed
    assert "PDI: was stand-in, is now 1.10.1" in changed

    study.recipe.write_text(study.recipe.read_text().replace("echo data", "echo other"))
    assert "echo other" in refusal()
    assert (study.out / "manifest.json").read_text() == manifest

    places = ["--out", study.out, "--scratch", study.scratch]
    iorig("run", study.out, *places, "--rounds", 2, "--no-report")
    assert study.status()["done"] == 8


def test_resume_refuses_other_hints_and_takes_other_variables(study):
    hinted = os.environ | {"IOR_HINT__MPI__romio_cb_write": "enable"}
    study.run("--rounds", 1, env=hinted)
    assert "romio_cb_write: was enable, is now none" in study.run("--rounds", 2, status=2).stderr
    study.run("--rounds", 2, env=hinted | {"HDF5_USE_FILE_LOCKING": "FALSE"})


def test_a_folder_of_other_files_is_not_taken_over(study):
    study.out.mkdir()
    (study.out / "thesis.tex").touch()
    assert "neither empty nor a run directory" in study.run(status=2).stderr
    assert [file.name for file in study.out.iterdir()] == ["thesis.tex"]


def test_the_lock_of_an_active_spack_environment_is_stored(study, tmp_path):
    lock = json.dumps({"concrete_specs": {"abc": {"name": "hdf5", "version": "1.14.6"}}})
    (tmp_path / "spack.lock").write_text(lock)
    study.run("--rounds", 1, env=os.environ | {"SPACK_ENV": str(tmp_path)})
    assert (study.out / "inputs/spack.lock").read_text() == lock
    assert (
        json.loads((study.out / "manifest.json").read_text())["stack"]["versions"]["hdf5"]
        == "1.14.6"
    )
    assert "spack.lock's SHA-256: was" in study.run("--rounds", 2, status=2).stderr


def test_a_run_of_format_1_opens_whole_and_runs_again(tmp_path):
    shutil.unpack_archive(CHECKOUT / "tests/running/formats/1.tar.gz", tmp_path)
    run = tmp_path / "format-1"
    assert iorig_json("status", run) == dict(planned=12, done=12, failed=0, skipped=0, pending=0)
    assert iorig("export", run).stdout.count("\npdi-overhead,") == 24
    assert [each["pairs"] for each in iorig_json("report", run)["verdicts"]] == [6, 6]
    iorig("run", run, "--out", tmp_path / "again", "--rounds", 1, "--no-report")

    manifest = run / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    assert "Upgrade iorig" in iorig("status", run, status=2).stderr


def test_an_ior_without_our_backends_is_passed_over(tmp_path):
    (tmp_path / "ior").write_text("#!/bin/sh\necho 'API for I/O [POSIX|MPIIO|HDF5|NCMPI]'\n")
    (tmp_path / "ior").chmod(0o755)
    stock = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run = ["run", "api-scaling", "--out", tmp_path / "run", "--engine", "ior"]
    assert "lacks MASTER" in iorig(*run, status=2, env=stock).stderr


def test_an_engine_without_adios2_says_where_to_get_it(tmp_path):
    (tmp_path / "ior").write_text("#!/bin/sh\necho 'API for I/O [POSIX|PDI]'\n")
    (tmp_path / "ior").chmod(0o755)
    without = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run = ["run", CHECKOUT / "recipes/common/selftest.xml", "--out", tmp_path / "run"]
    done = iorig(*run, "--set", "arm=POSIX,ADIOS2", "--engine", "ior", status=2, env=without)
    assert "lacks ADIOS2" in done.stderr
    assert "environments/current" in done.stderr


def test_a_prologue_may_be_all_comments_but_may_not_exit(study):
    assert "leaves no PATH" in study.run("--set", "prologue=exit 0", status=2).stderr
    study.run("--rounds", 1, "--set", "prologue=# module load openmpi")


def test_a_scratch_path_that_cannot_be_recorded_is_refused(study, tmp_path):
    assert "is not UTF-8" in study.run("--scratch", tmp_path / "caf\udce9", status=2).stderr
    assert not study.out.exists()
    assert "is not UTF-8" in study.run("--set", "prologue=: \udce9", status=2).stderr


@pytest.mark.parametrize("command", ["status", "report"])
def test_a_loop_of_links_is_bad_input(tmp_path, command):
    (tmp_path / "loop").symlink_to("loop")
    assert "loop" in iorig(command, tmp_path / "loop", status=2).stderr
