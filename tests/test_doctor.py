import os

from support import iorig, iorig_json


def test_doctor_says_what_is_there_and_how_to_get_the_rest():
    parts = {part["name"]: part for part in iorig_json("doctor")["parts"]}
    assert "PDI (stand-in)" in parts["iorig-bench"]["found"]
    assert parts["PDI"]["found"] is None
    assert bool(parts["ADIOS2"]["found"]) == ("ADIOS2" in parts["iorig-bench"]["found"])

    bare = iorig("doctor", env={"PATH": os.environ["PATH"].partition(os.pathsep)[0]}).stdout
    assert "missing  jube" in bare
    assert "-m pip install" in bare


def test_the_selftest_verifies_every_api_and_names_the_pdi():
    result = iorig_json("doctor", "--selftest")
    assert result["faults"] == dict.fromkeys(result["engine"]["apis"])
    assert {"POSIX", "MPIIO", "HDF5", "NCMPI", "PDI"} <= result["faults"].keys()
    assert result["pdi_runtime"] == "stand-in"


def test_the_selftest_fails_when_the_ranks_do_not_form_one_world(tmp_path):
    (tmp_path / "mpirun").write_text('#!/bin/sh\nshift 2 && exec "$@"\n')
    (tmp_path / "mpirun").chmod(0o755)
    alone = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "POSIX    FAILED" in iorig("doctor", "--selftest", status=1, env=alone).stdout
