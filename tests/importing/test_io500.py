"""The samples are made up, in the spellings of IO500's releases."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

import iorig
from iorig.model.errors import InputError
from iorig.tools.importing.arranging import INDEX_NAME
from iorig.tools.importing.io500.parsing import parse_results

RATES = {
    "ior-easy-write": 8.0,
    "mdtest-easy-write": 32.0,
    "ior-hard-write": 0.5,
    "mdtest-hard-write": 8.0,
    "find": 256.0,
    "ior-easy-read": 16.0,
    "mdtest-easy-stat": 64.0,
    "ior-hard-read": 4.0,
    "mdtest-hard-stat": 32.0,
    "mdtest-easy-delete": 32.0,
    "mdtest-hard-read": 32.0,
    "mdtest-hard-delete": 8.0,
}
BANDWIDTH, METADATA, TOTAL = 4, 32, math.sqrt(128)
SCORE = f"Bandwidth {BANDWIDTH:f} GiB/s : IOPS {METADATA:f} kiops : TOTAL {TOTAL:f}"

IOR_LOG = """IOR-4.0.0: MPI Coordinated Test of Parallel I/O
Command line        : ./ior -C -e -o /d/ior-easy/ior_file_easy -t 2m -b 9920000m -F -w -D 300 \
-O stoneWallingWearOut=1 -a POSIX

Options:
api                 : POSIX
nodes               : 2
tasks               : 16
xfersize            : 2 MiB

Results:

access bw(MiB/s) IOPS Latency(s) block(KiB) xfer(KiB) open(s) wr/rd(s) close(s) total(s) iter
write  8192      4096 0.003      10158080000 2048     0.010000 309.98  0.010000 310.00   0
"""
MDTEST_LOG = """mdtest-4.0.0 was launched with 16 total task(s) on 2 node(s)
Command line used: ./mdtest '-n' '1000' '-w' '3901' '-N' '1' '-d' '/d/mdtest-hard' '-C' '-Y'
16 tasks, 16000 files

SUMMARY rate: (of 1 iterations)
   Operation                     Max            Min           Mean        Std Dev
   File creation                8000.000       8000.000       8000.000          0.000
   File stat                       0.000          0.000          0.000          0.000
-- finished at 01/02/2025 03:04:05 --
"""


def line(name, rate, tag="[RESULT]", end=""):
    unit = "GiB/s" if name.startswith("i") else "kIOPS"
    return f"{tag} {name:>20} {rate:15f} {unit} : time 310.000 seconds{end}\n"


def summary(rates=RATES, score=SCORE, **spelling):
    return (
        "IO500 version io500-sc23_v1 (standard)\n"
        + line("timestamp", 0, "[      ]")
        + "".join(line(name, rate, **spelling) for name, rate in rates.items())
        + f"[SCORE ] {score}\n"
    )


def script(total=TOTAL):
    """The shell script prints every line twice."""
    rows = "".join(
        f"[RESULT] {kind} phase 1 {name.replace('-', '_'):>25} {rate:20.3f} {unit} "
        ": time 310.00 seconds\n"
        for name, rate in RATES.items()
        for kind, unit in [("BW  ", "GB/s") if name.startswith("i") else ("IOPS", "kiops")]
    )
    score = f"[SCORE] Bandwidth 4 GB/s : IOPS 32 kiops : TOTAL {total:g}\n"
    return f"{rows}[Summary] Results files in /r\n{rows}{score}"


def record():
    sections = "".join(
        f"\n[{name}]\nt_start         = 2025-01-02 03:04:05\n"
        f"score           = {rate:f}\nt_delta         = 310.0001\n"
        "t_end           = 2025-01-02 03:09:15\n"
        for name, rate in RATES.items()
    )
    return (
        f"[run]\nprocs           = 16\nversion         = io500-sc23_v1\n{sections}\n"
        f"[SCORE]\nMD              = {METADATA:f}\nBW              = {BANDWIDTH:f}\n"
        f"SCORE           = {TOTAL:f}\nhash            = 1\n"
    )


def rates_of(rows):
    rates = {
        row["phase"]: row["bw_mib_s"] / 1024 if row["bw_mib_s"] else row["ops_per_s"] / 1000
        for row in rows
    }
    assert len(rates) == len(rows)
    return pytest.approx(rates)


def flagged(rows, code):
    return [row["phase"] for row in rows if code in row["flags"]]


def command(*arguments, cwd):
    program = Path(sys.executable).with_name("iorig")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def folder(tmp_path):
    files = {
        "result_summary.txt": summary(),
        "result.txt": record(),
        "ior-easy-write.txt": IOR_LOG,
        "mdtest-hard-write.txt": MDTEST_LOG,
        "ior-easy-write.csv": "access,rank,runtime-with-openclose,throughput\nwrite,0,1,9\n",
        "mdtest-hard-write.csv": "rank,items,rate-File creation\nall,1000,8000\n",
        "find.csv": "rank,errors,unknown,found,total,checked\n0,0,0,1,2,2\n",
        "config.ini": "[global]\ndatadir = /d\n[ior-easy-write]\nAPI = POSIX\n",
        "ior-easy.stonewall": "1234",
        "timestampfile": "",
    }
    (place := tmp_path / "submission/results/2025.01.02-03.04.05").mkdir(parents=True)
    for name, text in files.items():
        (place / name).write_text(text)
    return place


SPELLINGS = {
    "summary": summary(),
    "2020": summary().replace("[SCORE ]", "[SCORE]").replace("GiB/s : IOPS", "GB/s : IOPS"),
    "script": script(),
    "record": record(),
    "job log": f"srun: starting\n{summary()}{summary()}{record()}",
    "labelled": "".join(f"0: {each}\r\n" for each in (summary() + record()).splitlines()),
    "no last line break": record().rpartition("\nhash")[0],
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_each_spelling_gives_the_same_phases(imported, text):
    rows, warnings = imported(text)
    assert (rates_of(rows), warnings) == (RATES, [])
    assert flagged(rows, "cached") == ["ior-hard-read"]
    assert {row["access"] for row in rows} == {"write", "read", "create", "stat", "remove", "find"}


@pytest.mark.parametrize("spelling", [{"tag": "[RESULT-invalid]"}, {"end": " [INVALID]"}])
def test_invalid_phases_are_kept_and_flagged(imported, spelling):
    rows, warnings = imported(summary(score=SCORE + spelling.get("end", ""), **spelling))
    assert flagged(rows, "marked-invalid") == list(RATES)
    assert "marked its standard score as invalid" in warnings[0]


def test_wrong_data_keeps_a_phase_out(imported):
    error = "; ERROR INVALID (src/phase_ior.c:24) Errors (3) occured during phase in IOR.\n"
    rows, _ = imported(record().replace("[ior-easy-read]\n", f"[ior-easy-read]\n{error}"))
    assert flagged(rows, "data-errors") == flagged(rows, "marked-invalid") == ["ior-easy-read"]


@pytest.mark.parametrize("metadata", [0, 2 ** (32 / 7)], ids=["zero", "left out"])
def test_a_phase_at_zero_is_absent(imported, metadata):
    score = f"Bandwidth 4.000000 GiB/s : IOPS {metadata:f} kiops : TOTAL {2 * metadata**0.5:f}"
    rows, warnings = imported(summary(RATES | {"find": 0}, score))
    assert rates_of(rows) == {name: rate for name, rate in RATES.items() if name != "find"}
    assert [each.partition(": ")[2] for each in warnings] == ["It has no figure for find."]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(summary(RATES | {"find": 256.01}), "edited"), (script(total=128), "is the product")],
    ids=["edited", "2017"],
)
def test_a_score_that_its_phases_do_not_give_is_named(imported, text, cause):
    _, (warning,) = imported(text)
    assert "disagrees" in warning
    assert cause in warning


def test_extended_phases_count_in_the_extended_score_only(imported):
    more = line("ior-rnd4K-write", 0.125) + line("mdworkbench-create", 5, "[      ]")
    text = summary().replace("(standard)\n", f"(extended)\n{more}")
    text += "[SCOREX] Bandwidth 2.000000 GiB/s : IOPS 32.000000 kiops : TOTAL 8.000000\n"
    rows, warnings = imported(text)
    assert rates_of(rows) == RATES | {"ior-rnd4K-write": 0.125, "mdworkbench-create": 5}
    assert warnings == []


@pytest.mark.parametrize(
    "text",
    [
        summary().replace("(standard)", "(extended)\n[RESULT] concurrent 9.000000 score"),
        record().replace("[find]", "[concurrent]\nscore = 9.000000\n[find]"),
    ],
    ids=["summary", "record"],
)
def test_the_concurrent_phase_is_no_rate(imported, text):
    rows, (warning,) = imported(f"{text}[SCOREX] Bandwidth 2 GiB/s : IOPS 8 kiops : TOTAL 4\n")
    assert rates_of(rows) == RATES
    assert "a score and no rate" in warning


@pytest.mark.parametrize("text", [summary(), record(), script()], ids=range(3))
def test_a_file_cut_anywhere_gives_no_wrong_figure(text):
    for length in range(0, len(text), 3):
        for result in parse_results(text[:length]):
            assert {name: each.rate.value for name, each in result.phases.items()}.items() <= (
                RATES.items()
            )


@pytest.mark.parametrize("way", ["folder", "submission", "glob", "twice", "copies"])
def test_no_figure_counts_twice(imported, folder, way):
    inputs = {
        "folder": [folder],
        "submission": [folder.parent.parent],
        "glob": sorted(folder.iterdir()),
        "twice": [folder / "result.txt", folder],
        "copies": [MDTEST_LOG, IOR_LOG, summary(), record(), script()],
    }
    rows, _ = imported(*inputs[way])
    assert rates_of(rows) == RATES
    assert {(row["nodes"], row["tasks"]) for row in rows} == {(2, 16)}


def test_two_results_are_two_rounds_and_another_log_is_its_own(imported):
    other = IOR_LOG.replace("ior-easy/ior_file_easy", "mine")
    rows, _ = imported(summary() + summary(RATES | {"find": 300}), other)
    assert [row["round"] for row in rows if row["phase"] == "find"] == [1, 2]
    assert (len(rows), rows[0]["arm"]) == (25, "POSIX")


def test_a_result_with_no_phase_is_refused(imported):
    with pytest.raises(InputError, match="no phase of IO500 ended"):
        imported(record().partition("score ")[0])


def test_an_earlier_import_keeps_its_rows(imported, tmp_path):
    before, _ = imported(IOR_LOG)
    (tmp_path / "run/inputs/1-0.txt").write_text(IOR_LOG + summary() + MDTEST_LOG)
    index = tmp_path / "run/inputs" / INDEX_NAME
    (source,) = json.loads(index.read_text())
    del source["has_io500"]
    index.write_text(json.dumps([source]))
    kept, added = iorig.read_rows(tmp_path / "run")
    assert before[0].items() <= kept.items()
    assert (added["access"], added["ops_per_s"]) == ("create", 8000)


def test_mdtest_in_a_mixed_log_has_a_point_for_each_setting(imported):
    own_folders = MDTEST_LOG.replace("'-C'", "'-C' '-u'").replace("8000.", "9000.")
    own_folders = own_folders.replace(" ", "\N{NO-BREAK SPACE}")
    rows, warnings = imported(MDTEST_LOG + IOR_LOG + own_folders + MDTEST_LOG.replace("/d/", "/e/"))
    assert [(row["value"], row["round"], row["directoryPerTask"]) for row in rows] == [
        (8192, 1, None),
        (8000, 1, "default"),
        (9000, 1, "1"),
        (8000, 2, "default"),
    ]
    assert warnings == []


def test_a_flag_is_worded_for_the_program_that_raised_it(imported, tmp_path):
    imported(IOR_LOG + MDTEST_LOG.replace(" '-Y'", ""))
    report = " ".join(command("report", "run", cwd=tmp_path).split())
    assert "(its -Y)" in report
    assert "IOR's -e" not in report


def test_a_run_of_mdtest_counts_once_unless_it_began_at_another_time(imported):
    first, second = (f"-- started at 01/{day}/2025 03:04:05 --\n{MDTEST_LOG}" for day in (13, 14))
    rows, (warning,) = imported(first, f"srun: starting\n{first}{second}")
    assert [row["started"] for row in rows] == ["2025-01-13T03:04:05", "2025-01-14T03:04:05"]
    assert "at line 3 repeats" in warning


def test_the_headline_of_many_operations_names_two_that_no_cache_served(tmp_path):
    names = ("Directory creation", "Directory stat", "File stat", "File removal")
    rows = "".join(f"   {name}  5.000  5.000  5.000  0.000\n" for name in names)
    text = MDTEST_LOG.replace("'-N' '1' ", "").replace("-- finished", f"{rows}-- finished")
    (tmp_path / "log").write_text(text)
    command("import", "log", "--out", "run", cwd=tmp_path)
    report = command("report", "run", cwd=tmp_path)
    assert "Of 5 operations, create reached 8,000 ops/s and remove reached 5.00 ops/s." in report
    assert report.count(", cached)") == 2


def test_two_results_are_compared_phase_by_phase(tmp_path, folder):
    after = {name: rate for name, rate in RATES.items() if name != "find"} | {"ior-easy-read": 8}
    (tmp_path / "after.txt").write_text(summary(after))
    assert "11.313708, which agrees" in command("import", folder, "--out", "first", cwd=tmp_path)
    command("import", "after.txt", "--out", "second", cwd=tmp_path)
    found = json.loads(command("compare", "first", "second", "--json", cwd=tmp_path))
    assert sorted(each["ratio"] for each in found["changes"]) == pytest.approx([1] * 10 + [2])
    assert [each["access"] for each in found["unmatched"]] == ["find"]
    assert "ior-easy-read changed most, and is 2.0 times slower" in found["answer"]["sentence"]
    shown = " ".join(command("compare", "first", "second", cwd=tmp_path).split())
    assert "ior-easy-read 16.00 GiB/s 8.000 GiB/s 2.0 times slower" in shown
    assert "find 256.0 kIOPS absent" in shown
    report = command("report", "second", cwd=tmp_path)
    assert "disagrees with the phases" in report
    assert "ior-hard-read ran at 8.0 times its write rate" in report


def test_the_real_results(imported, corpus):
    rows, warnings = imported(*sorted((corpus / "acceptance").glob("*.txt")))
    assert not [each for each in warnings if "disagrees" in each]

    def of(name):
        return [row for row in rows if name in row["source"]]

    counts = {"helios": 12, "azure": 12, "s3-invalid": 11, "cut-short": 5, "1.9.3": 14, "3.3.0": 7}
    assert {name: len(of(name)) for name in counts} == counts
    assert flagged(of("helios"), "cached") == ["ior-hard-read"]
    assert of("helios")[0]["limit_bw_mib_s"] == pytest.approx(403.55 * 1024)
    firsts = [of(name)[0]["bw_mib_s"] / 1024 for name in ("helios", "azure")]
    assert firsts == pytest.approx([352.803032, 8.581])
    created = [row["ops_per_s"] for row in rows if row["access"] == "create" and not row["phase"]]
    assert created == [589.165, 2557.21, 5258.577]
