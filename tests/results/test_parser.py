import math
import re
import textwrap

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from results.samples import HEADER, SUMMARY_HEADER, ior_json, ior_text

from iorig import registry
from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.records import Notice
from iorig.results.measuring import Measurer
from iorig.system.units import GIB, MIB
from iorig.tools.importing.arranging import arrange
from iorig.tools.importing.contents import Contents, Source
from iorig.tools.importing.tables import parse_file

RESET = "ior WARNING: fsync() not supported in selected backend.  Using value of 0.\n"
NOISE = [
    "srun: Job 7 step creation temporarily disabled, retrying",
    "[node1:4242] 3 more processes have sent help message help-mpi-btl-openib.txt",
    "WARNING: There was an error initializing an OpenFabrics device.",
    "Commencing write performance test: Mon Jan  1 00:00:00 2024",
    "write failed on an unrelated file",
    "hints passed to MPI_File_open() {\n\tcb_nodes = 2\n}",
    "1: stonewalling pairs accessed: 12",
    '{"level": "info", "message": "job started"}',
    "real 12.50",
    "",
]
OLD_HEADER = """\
IOR-2.10.3: MPI Coordinated Test of Parallel I/O
Command line used: IOR -b 5g -t 47008 -weB
Summary:
\tapi                = MPIIO (version=2, subversion=1)
\taccess             = single-shared-file, collective
\tpattern            = strided (3 segments)
\tordering inter file=constant task offsets = 1
\tclients            = 16 (4 per node)
\trepetitions        = {repetitions}
\txfersize           = 47008 bytes
\tblocksize          = 5 GiB
"""


def only_run(text):
    (run,) = parse_output(text).runs
    return run


def figures(text):
    return [(run.api, run.tasks, run.block_bytes, run.phases) for run in parse_output(text).runs]


def test_text_gives_settings_and_phases():
    run = only_run(ior_text(api="PDI", api_version="PDI 0.5.1", nodes=2, tasks=8, flags="-F -e"))
    assert (run.engine, run.version, run.api_version) == ("ior", "3.3.0", "PDI 0.5.1")
    assert (run.nodes, run.tasks, run.transfer_bytes, run.segments) == (2, 8, MIB, 512)
    assert run.options["filePerProc"] == run.options["fsync"] == "1"
    write, read = run.phases
    assert (write.access, write.bw_mib_s, write.total_s) == ("write", 1024, 4)
    assert (read.access, read.open_s, read.xfer_s, read.close_s) == (
        "read",
        0.001,
        2,
        0.002,
    )


@pytest.mark.parametrize(
    ("banner", "engine"),
    [("iorig-bench-0.1.0", "builtin"), ("iorig-hpio-0.1.0", "hpio"), ("IOR-4.1.0+dev", "ior")],
)
def test_the_banner_names_the_engine(banner, engine):
    assert only_run(ior_text(banner=banner)).engine == engine


def test_columns_are_found_by_title():
    text = (
        "api : POSIX\naccess total(s) close(s) new wr/rd(s) open(s) bw(MiB/s)\nread 9 1 7 5 3 100\n"
    )
    (phase,) = only_run(text).phases
    assert (phase.total_s, phase.close_s, phase.xfer_s, phase.open_s) == (9, 1, 5, 3)
    assert phase.bw_mib_s == 100


def test_version_2_rows():
    table = "access bw(MiB/s) block(KiB) xfer(KiB) open(s) wr/rd(s) close(s) total(s) iter\n"
    run = only_run(
        OLD_HEADER.format(repetitions=1) + table + "write 80 5242880 45.91 1 2 3 4 0 XXCEL"
    )
    assert (run.api, run.nodes, run.tasks, run.segments) == ("MPIIO", 4, 16, 3)
    assert (run.transfer_bytes, run.block_bytes, run.reads_elsewhere) == (47008, 5 * GIB, True)
    assert [run.options[name] for name in ("collective", "fsync", "directIO")] == ["1"] * 3
    assert [phase.total_s for phase in run.phases] == [4]


def test_an_overflowed_size_in_the_summary_is_not_believed():
    summary = (
        "Operation  Max (MiB)  Min (MiB)  Mean (MiB)   Std Dev  Mean (s)Op grep blksiz xsize\n"
        f"write 30.00 10.00 20.00 1.00 7.5 {GIB} 47008 EXCEL\n"
    )
    run = only_run(OLD_HEADER.format(repetitions=3) + summary)
    assert run.block_bytes == 5 * GIB
    assert not run.phases
    assert [(each.mean.bw_mib_s, each.mean.total_s) for each in run.summaries] == [(20, 7.5)]


def test_a_rounded_block_size_is_recovered_from_the_rows():
    text = ior_text(block=12000 * MIB, segments=1).partition("Summary")[0]
    assert "11.72 GiB" in text
    assert only_run(re.sub("Command line.*", "", text)).block_bytes == 12000 * MIB


def test_a_script_overrides_the_command_line():
    run = only_run(ior_text(flags="-t 4k -f script.ior"))
    assert run.transfer_bytes == MIB
    assert "fsync" not in run.options


@pytest.mark.parametrize(
    ("banner", "flags", "synced"),
    [
        ("IOR-3.3.0", "-we", "0"),
        ("IOR-4.0.0", "-we", "1"),
        ("IOR-3.0.1", "-we", "1"),
        ("IOR-4.0.0", "-otest", "0"),
        ("IOR-3.3.0", "-o -e", "0"),
        ("IOR-3.3.0", "-O verbose=1,FSYNC=1", "1"),
        ("IOR-3.3.0", "-e -O fsync=0", "0"),
    ],
)
def test_switches_are_read_as_that_release_reads_them(banner, flags, synced):
    assert only_run(ior_text(banner=banner, flags=flags)).options["fsync"] == synced


def test_a_warning_before_the_banner_belongs_to_the_next_run():
    plain = ior_text(flags="-e")
    runs = parse_output(plain + RESET + plain + plain).runs
    assert [Notice.FLAG_RESET in run.notices for run in runs] == [False, True, False]
    assert [run.options["fsync"] for run in runs] == ["1", "0", "1"]


def test_each_test_of_a_script_is_a_run():
    first = ior_text().partition("Summary")[0]
    second = "".join(ior_text(api="MPIIO", tasks=4).partition("Options")[1:])
    runs = parse_output(first + second.replace("     0      4", "     1      4")).runs
    assert [(run.api, run.tasks, len(run.phases), run.version) for run in runs] == [
        ("POSIX", 2, 2, "3.3.0"),
        ("MPIIO", 4, 2, "3.3.0"),
    ]


@pytest.mark.parametrize(
    "prefix",
    [" 0: ", "[1,0]<stdout>:", "[job@1,0]<stdout>: ", "> > ", "2024-01-01T00:00:00.5Z ", "\x1b[0m"],
)
def test_line_prefixes_are_ignored(prefix):
    assert figures(textwrap.indent(ior_text(), prefix)) == figures(ior_text())


@pytest.mark.parametrize("width", [72, 80, 100])
def test_lines_wrapped_by_a_terminal_or_a_mail(width):
    lines = ior_text().splitlines()
    hard = [line[at : at + width] for line in lines for at in range(0, len(line), width)]
    soft = [part for line in lines for part in textwrap.wrap(line, width)]
    for wrapped in (hard, soft):
        assert figures("\n".join(wrapped)) == figures(ior_text())


def test_a_damaged_row_is_reported():
    output = parse_output(ior_text().replace("0.001000", "0.0[node3]", 1))
    assert [phase.access for phase in output.runs[0].phases] == ["read"]
    assert output.skipped == ["line 29: the result is damaged"]


@pytest.mark.parametrize(
    "text",
    [
        ior_json(nested=False),
        ior_json(indent=None),
        ior_json(sort_keys=True),
        ior_json(command='ior "-e" -o "a {b} c\\d"'),
        ior_json().replace(",\n", "\n"),
        ior_json().replace("]\n", "]]\n"),
        ior_json().replace("[\n", "[ WARNING: Maybe caused by deadlineForStonewalling\n"),
        f"srun: queued\n{ior_json()}real 6.0\n",
    ],
    ids=["flat", "one line", "sorted", "quotes", "no commas", "brackets", "warnings", "noise"],
)
def test_json_is_read_however_it_is_formed(text):
    run = only_run(text)
    assert (run.version, run.api, run.tasks, run.block_bytes) == ("3.3.0", "POSIX", 2, MIB)
    assert [(phase.bw_mib_s, phase.xfer_s) for phase in run.phases] == [(256, 3.5), (512, 1.5)]


def test_a_warning_inside_json_is_heard():
    text = ior_json().replace("[\n", "[ WARNING: incorrect data on read (128 errors found).\n")
    assert Notice.DATA_ERRORS in only_run(text).notices


def test_json_and_text_in_one_file():
    runs = parse_output(ior_json(tests=2) + ior_text(api="HDF5") + ior_json()).runs
    assert [run.api for run in runs] == ["POSIX", "POSIX", "HDF5", "POSIX"]
    assert [len(run.phases) for run in runs] == [2] * 4


settings = st.fixed_dictionaries(
    {
        "phases": st.lists(
            st.tuples(st.sampled_from(["write", "read"]), st.floats(0.01, 5000)),
            min_size=1,
            max_size=5,
        ),
        "api": st.sampled_from(["POSIX", "MPIIO", "PDI"]),
        "tasks": st.integers(1, 5000),
        "transfer": st.just(8),
        "block": st.integers(1, 2**34).map(lambda words: 8 * words),
        "segments": st.integers(1, 10**6),
    }
)


@given(st.lists(settings, min_size=1, max_size=3))
def test_what_was_printed_is_read_back(asked):
    runs = parse_output("".join(ior_text(**each) for each in asked)).runs
    for run, each in zip(runs, asked, strict=True):
        read = (run.api, run.tasks, run.transfer_bytes, run.block_bytes, run.segments)
        assert read == tuple(each[key] for key in ("api", "tasks", "transfer", "block", "segments"))
        for phase, (access, total) in zip(run.phases, each["phases"], strict=True):
            assert phase.access == access
            assert phase.total_s == pytest.approx(total, rel=0.005)


@given(st.lists(st.tuples(st.integers(0, 80), st.sampled_from(NOISE)), max_size=12))
def test_noise_between_lines_changes_nothing(insertions):
    clean = ior_text() + ior_text(api="MPIIO")
    lines = clean.splitlines()
    for place, noise in insertions:
        lines.insert(place, noise)
    assert figures("\n".join(lines)) == figures(clean)


@pytest.mark.parametrize("text", [ior_text(), ior_json()], ids=["text", "json"])
def test_output_cut_anywhere_gives_only_true_rows(text):
    whole = only_run(text).phases
    for end in range(len(text)):
        phases = [phase for run in parse_output(text[:end]).runs for phase in run.phases]
        assert phases == whole[: len(phases)], end


FRAGMENTS = [
    *ior_text().splitlines(keepends=True),
    *ior_json().splitlines(keepends=True),
    *(HEADER, SUMMARY_HEADER, "nodes,WRbw[MiB]\n", "access;bw(MiB/s);iter\n", "write", "read"),
    *("nan", "inf", "1e999", "-1", "0", "9" * 30, ",", ";", " ", "\n", '"', "\0", "{", "}"),
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join))
@example(f"{HEADER} access\nwrite {'1 ' * 10}x")
@example("access,bw,operation\nwrite,1,x")
@example(f"{HEADER}\nwrite {'nan ' * 10}\nread {'-inf ' * 10}")
def test_any_text_gives_only_writes_and_reads_with_finite_figures(text):
    outputs = [
        (Source(name="any", stdout=""), Contents(parse_file(text, text), [], [])),
        (Source(name="live", stdout=""), Contents(parse_output(text, text), [], [])),
    ]
    for row in arrange(outputs, Measurer(registry.programs()), summaries=True).measurements:
        assert row.operation in ("write", "read")
        assert all(map(math.isfinite, row.values.values()))
