import os

import pytest
from support import CHECKOUT, iorig, iorig_json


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
    assert result["faults"] == dict.fromkeys([*result["engine"]["apis"], "PDI-HDF5"])
    assert not result["untested"]
    assert {"POSIX", "MPIIO", "HDF5", "NCMPI", "PDI"} <= result["faults"].keys()
    assert result["pdi_runtime"] == "stand-in"


def test_the_selftest_fails_when_the_ranks_do_not_form_one_world(tmp_path):
    (tmp_path / "mpirun").write_text('#!/bin/sh\nshift 2 && exec "$@"\n')
    (tmp_path / "mpirun").chmod(0o755)
    alone = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "POSIX    FAILED" in iorig("doctor", "--selftest", status=1, env=alone).stdout


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("decl_hdf5:", "absent:", 0, "PDI-HDF5 not tested: this PDI lacks decl_hdf5 or mpi"),
        ("when: $access = 0", "when: 0", 1, "left no file"),
        # It reads back what it wrote, but from a dataset that the HDF5 backend does not find.
        ("Dataset-0000.0000", "elsewhere", 1, "PDI-HDF5 FAILED"),
    ],
    ids=["absent", "silent", "misplacing"],
)
def test_the_selftest_tells_an_absent_plugin_from_a_faulty_one(tmp_path, old, new, status, said):
    specification = (CHECKOUT / "recipes/pdi-hdf5.yml").read_text().replace(old, new)
    (tmp_path / "other.yml").write_text(specification)
    (tmp_path / "ior").write_text(
        "#!/bin/sh\n"
        'case "$*" in\n'
        "-h) exec echo 'API for I/O [POSIX|HDF5|PDI]' ;;\n"
        f'*pdi.config*) set -- "$@" --pdi.config={tmp_path}/other.yml ;;\n'
        'esac\nexec iorig-bench "$@"\n'
    )
    (tmp_path / "ior").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = iorig("doctor", "--selftest", "--engine=ior", status=status, env=env).stdout
    assert said in printed
    assert "PDI      wrote, read and verified" in printed
