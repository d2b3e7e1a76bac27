import csv
import io
import os
import subprocess
import sys

import pandas
import pytest
from results.samples import SampleRun, ior_text
from support import iorig

import iorig as package

CONTRACT = (
    "recipe,point,arm,round,repetition,access,api,nodes,tasks,transfer_bytes,block_bytes,segments,"
    "bw_mib_s,open_s,xfer_s,close_s,total_s,engine,pdi_runtime,filesystem,flags"
)
LATER = "run_id,site,started,ops_per_s,metric,value,unit,better"


def test_the_fixed_columns_come_first_then_the_recipes_own(tmp_path):
    parameters = {"nodes": "9", "coldRead": "none", "hint": ""}
    SampleRun(tmp_path, parameters=parameters).launch(ior_text([("write", 0.5)]))
    assert iorig("export", tmp_path).stdout.splitlines() == [
        f"{CONTRACT},coldRead,hint,{LATER}",
        "sample,p=0,POSIX,1,1,write,POSIX,1,2,1048576,1048576,512,2048.0,0.001,0.497,0.002,0.5,"
        "ior,1.10.0,ext4,unsynced;short,none,,"
        f"{package.read_rows(tmp_path)[0]['run_id']},local,,2060.36,total_s,0.5,s,lower",
    ]


def test_a_run_with_no_rows_yet_gives_the_header(tmp_path):
    SampleRun(tmp_path)
    assert iorig("export", tmp_path).stdout == f"{CONTRACT},{LATER}\n"


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    intact = ['a,"b"', "two\nlines", "a\rb", "é; $HOME", "-1", "-1.5e-3", "+2", "a=b"]
    formulas = ["=1+1", "@SUM(A1)", "-2+3", "+A1", " =1", "\t1", "-e"]
    parameters = {f"v{place}": value for place, value in enumerate(intact + formulas)}
    SampleRun(tmp_path, arms=("=cmd",), parameters={**parameters, "=name": "x"}).launch(ior_text())
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    printed = subprocess.check_output(["iorig", "export", tmp_path], env=ascii_only).decode()
    row = next(csv.DictReader(io.StringIO(printed, newline="")))
    assert [row[name] for name in parameters] == intact + [f"'{each}" for each in formulas]
    assert (row["arm"], row["'=name"]) == ("'=cmd", "x")


def test_another_directory_is_refused(tmp_path):
    assert "is not a run directory" in iorig("export", tmp_path, status=2).stderr
    with pytest.raises(package.InputError, match="is not a run directory"):
        package.read_rows(tmp_path)


def test_the_api_gives_pandas_the_rows_of_the_export(tmp_path):
    SampleRun(tmp_path, parameters={"hint": "=x"}).launch(ior_text())
    frame = pandas.DataFrame(package.read_rows(str(tmp_path)))
    assert ",".join(frame.columns) == f"{CONTRACT},hint,{LATER}"
    assert frame.groupby("access").bw_mib_s.mean().to_dict() == {"read": 512, "write": 256}
    assert frame.tasks.dtype == "int64"
    assert list(frame.hint) == ["=x", "=x"]


def test_importing_the_package_loads_no_dependency():
    code = "import sys, iorig; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "iorig.api" in loaded
    assert not {"msgspec", "typer", "iorig.results"} & set(loaded)
