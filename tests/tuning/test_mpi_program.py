"""A real MPI-IO program is tuned, and then runs without iorig."""

import base64
import re
import subprocess
from pathlib import Path
from statistics import median

import pytest
from support import iorig_json

SOURCE = Path(__file__).with_name("checkpoint.c")
RECIPE = """<jube><benchmark name="checkpoint" outpath="out">
<parameterset name="study" init_with="common/command.xml:command">
  <parameter name="arm">checkpoint</parameter><parameter name="baseline">checkpoint</parameter>
  <parameter name="metric">took_s</parameter>
  <parameter name="command" separator="|||">$launcher {program} "$$IORIG_DATA/file"</parameter>
</parameterset>
<patternset name="metrics">
  <pattern name="took_s" type="float" unit="s">took $jube_pat_fp</pattern>
</patternset>
<include from="common/command.xml" path="step"/>
</benchmark></jube>"""


def seconds(printed):
    return median(map(float, re.findall(r"took (\S+)", printed)))


@pytest.mark.cluster
def test_the_script_speeds_up_a_plain_run_on_two_nodes(testbed, tmp_path):
    folder = testbed.shell("mktemp -d -p ~").strip()
    program = f"{folder}/checkpoint"
    # The nodes have no compiler.
    subprocess.run(["mpicc", "-s", "-o", tmp_path / "checkpoint", SOURCE], check=True)
    encoded = base64.b64encode((tmp_path / "checkpoint").read_bytes()).decode()
    testbed.shell(f"echo {encoded} | base64 -d >{program}; chmod +x {program}")
    (recipe := tmp_path / "checkpoint.xml").write_text(RECIPE.format(program=program))
    options = ["--site=testbed", "--set=nodes=2", "--detach", "--out", tmp_path / "run"]
    iorig_json("tune", recipe, "--over=hint.romio_cb_write=disable", *options)
    iorig_json("status", tmp_path / "run", "--wait")
    answer = iorig_json("report", tmp_path / "run")
    assert answer["verdict"] == "faster"
    assert answer["best"]["env.OMPI_MCA_io"] == "^ompio"

    script = (tmp_path / "run/settings.sh").read_text()
    plain = f"ROMIO_PRINT_HINTS=1 srun --mpi=pmix -N2 {program} {folder}/file; rm {folder}/file"
    thrice = f"for _ in 1 2 3; do {plain}; done"
    before, after = testbed.shell(thrice), testbed.shell(f"set -u\n{script}\n{thrice}")
    testbed.shell(f"rm -r {folder}")
    assert "romio_cb_write" not in before
    assert "romio_cb_write" in after
    for name, value in answer["best"].items():
        assert not name.startswith("hint.") or re.search(f"= {name[5:]} +value = {value}", after)
    assert seconds(after) < seconds(before)


def test_hints_that_an_independent_call_cannot_use_are_never_advised(tmp_path):
    small = ["transferSize=64k", "bytesPerTask=256k", "coldRead=none", "fsync=0"]
    options = [f"--set={each}" for each in small] + ["--out", tmp_path / "run"]
    answer = iorig_json("tune", "mpiio-vs-hdf5", "--over=hint.cb_buffer_size=1m,8m", *options)
    assert answer["best"] == {}
    assert set(answer["dropped"].values()) == {
        "hint.cb_buffer_size was not in force here, and was taken out"
    }
    assert answer["launches"] == 3


def test_a_studys_own_sweep_can_be_tuned(tmp_path):
    # In six rounds, one stall would hide the gain if it were not outvoted within its launch.
    small = ["bytesPerTask=2m", "repetitions=3", "transferSize=64,4k", "taskspernode=1"]
    options = [f"--set={each}" for each in small] + ["--rounds=6", "--out", tmp_path / "run"]
    answer = iorig_json("tune", "pdi-overhead", "--over=transferSize=1M,64", *options)
    assert (answer["best"], answer["needs_change"]) == ({"transferSize": "1m"}, ["transferSize"])
    assert answer["launches"] == 2 + 2 * 6
