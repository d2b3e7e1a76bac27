import re

import pytest

from iorig.system.units import KIB, MIB
from iorig.tools.importing.tables import parse_file

JUBE = """\
nodes,taskspernode,API,RDbw[MiB],RDopen[s],RDrd[s],RDtotal[s],RDxfer[KiB],WRbw[MiB],WRwr[s],WRxfer[KiB]
1,2,POSIX,4916.5,2.30E-05,0.104,0.105,128,2500.2,0.202,128
2,4,PDI,1000,0.5,1.5,2,1024,800.25,2.5,1024
"""
IOR = """\
access,bw(MiB/s),IOPS,Latency,block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),total(s),numTasks,iter
write,30.5000,30.3795,1.5543,131072.0000,45.9062,15.0489,202.2413,35.0600,202.6921,48,0
read,2012.0224,2026.8185,0.0158,131072.0000,45.9062,0.4558,3.0314,1.0307,3.0536,48,0
write,31.5000,30.3795,1.5543,131072.0000,45.9062,15.0489,202.2413,35.0600,202.6921,48,1
"""


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAVED_AS = {
    "windows": lambda text: text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "quoted": lambda text: each_line(text, lambda line: '"' + line.replace(",", '","') + '"'),
    "padded": lambda text: text.replace(",", " , "),
    "title": lambda text: f"Bandwidth in March,,\n\n{text}",
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n") + "Measured on Monday\n",
    "empty columns": lambda text: each_line(text, lambda line: f",{line},,"),
    "reversed": lambda text: each_line(text, lambda line: ",".join(line.split(",")[::-1])),
    "units in cells": lambda text: text.replace(",0.105,", ",0.105 s,"),
    "upper case": str.upper,
    "pretty": lambda text: (
        "result:\n" + each_line(text, lambda line: f"| {line.replace(',', ' | ')} |\n|---|---|")
    ),
    "thousands": lambda text: text.replace("4916.5", '"4,916.5"').replace("2012.", "2 012."),
}


def test_a_jube_table_has_a_run_per_row():
    first, second = parse_file(JUBE).runs
    assert (first.api, first.nodes, first.tasks, first.transfer_bytes) == ("POSIX", 1, 2, 128 * KIB)
    assert (second.api, second.tasks, second.transfer_bytes) == ("PDI", 8, MIB)
    write, read = first.phases
    assert (write.access, write.bw_mib_s, write.xfer_s) == (
        "write",
        2500.2,
        0.202,
    )
    assert (
        read.bw_mib_s,
        read.open_s,
        read.xfer_s,
        read.total_s,
    ) == (4916.5, 23e-6, 0.104, 0.105)
    assert write.total_s is first.segments is None


def test_iors_csv_starts_a_run_when_the_repetitions_start_again():
    runs = parse_file(IOR + IOR + IOR.partition("\n")[2]).runs
    assert [[phase.bw_mib_s for phase in run.phases] for run in runs] == [
        [30.5, 2012.0224, 31.5]
    ] * 3
    assert (runs[0].tasks, runs[0].transfer_bytes, runs[0].block_bytes) == (48, 47008, 128 * MIB)


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("text", [JUBE, IOR], ids=["jube", "ior"])
def test_a_table_as_people_save_it(text, form):
    assert parse_file(SAVED_AS[form](text)) == parse_file(text)


def test_the_columns_of_jubes_own_ior_benchmark():
    (run,) = parse_file(
        "nodes | Totalclients | API | Access | Blocksize[MiB] | Xfersize[MiB] | WRbwmax_last[MiB] "
        "| WRbwmean_last[MiB] | WRbstddev_last | Testfn | starttime | hint\n"
        "2 | 4 | MPIIO | file-per-process | 4 MiB | 4096 bytes | 90 | 70 | 1.5 | /a/1 | Mon | on\n"
    ).runs
    assert (run.tasks, run.block_bytes, run.transfer_bytes) == (4, 4 * MIB, 4096)
    assert (run.options, run.labels) == ({"filePerProc": "1"}, {"hint": "on"})
    assert [phase.bw_mib_s for phase in run.phases] == [70]


def test_units_in_titles_are_converted():
    (run,) = parse_file(
        "transferSize,Max Write [GiB/s],read bandwidth (MB/s),read_total[ms]\n128k,2,1.048576,250\n"
    ).runs
    assert run.transfer_bytes == 128 * KIB
    assert [phase.bw_mib_s for phase in run.phases] == pytest.approx([2048, 1])
    assert run.phases[1].total_s == 0.25


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('nodes,WRbw\n1,"1,234"\n', "line 2: 1,234 may have decimals or thousands"),
        ("nodes;WRbw\n1;1.234\n", "line 2: 1.234 may have decimals or thousands"),
        ("nodes;WRbw\n1;1,5\n2;2.5\n", "line 2 has a decimal comma (1,5) and line 3"),
        ("nodes,WRbw\n1,#DIV/0!\n", "line 2: '#DIV/0!' under 'WRbw'"),
        ("nodes,WRbw\n1,10\nTotal,10\n", "line 3: 'Total' under 'nodes'"),
        ("nodes,WRbw\n1,10,5\n", "line 2 has 3 cells under 2 titles"),
        ("nodes,WRbw[furlongs]\n1,10\n", "ambiguous unit 'furlongs'"),
        ("access,rank,bw[MiB/s]\nwrite,0,10\n", "a row per rank"),
        ("nodes,WRbw\n1e999,10\n", "line 2: '1e999' under 'nodes'"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(text, cause):
    output = parse_file(text)
    assert cause in output.fault
    assert not output.runs


def test_rows_that_are_left_out_are_reported():
    output = parse_file("nodes,tasks,WRbw,RDbw\n1,1,10,\n2,2,,\n4,4,40,80\n8,8,1")
    assert [[phase.bw_mib_s for phase in run.phases] for run in output.runs] == [[10], [40, 80]]
    assert sorted(output.skipped) == [
        "line 2: the read has no bandwidth",
        "line 3: the read has no bandwidth",
        "line 3: the write has no bandwidth",
        "line 5: the row is incomplete",
    ]


@pytest.mark.parametrize(
    ("title", "mib_s"),
    [
        ("WRbw[Gbit/s]", 8e9 / 8 / MIB),
        ("write bandwidth (Mbits/sec)", 8e6 / 8 / MIB),
        ("Write [GB/s]", 8e9 / MIB),
        ("WRITE [TIB/S]", 8 * 1024**2),
        ("write_bw_gib_s", 8 * 1024),
        ("write_MBps", 8e6 / MIB),
        ("Write BW in kB/s", 8e3 / MIB),
        ("write throughput [bytes/s]", 8 / MIB),
        ("WRbwmean", 8),
        ("Max Write", 8),
    ],
)
def test_a_certain_unit_is_converted(title, mib_s):
    output = parse_file(f"nodes,{title}\n1,8\n")
    assert output.runs[0].phases[0].bw_mib_s == pytest.approx(mib_s)
    assert not output.doubt


@pytest.mark.parametrize("unit", ["Gb/s", "gb/s", "Mb/s", "Gbps", "Gib/s", "b/s", "KB/s", "G"])
def test_an_uncertain_unit_is_refused(unit):
    assert f"ambiguous unit {unit!r}" in parse_file(f"nodes,WRbw[{unit}]\n1,8\n").fault


def test_columns_that_are_left_out_are_named():
    output = parse_file(
        "stripe size [MiB],limit[s],WRbwmax,WRbwmean,cpu [%],MPIIO read [MiB/s],seed\n"
        "4,60,9,8,12.5,700,1\n"
    )
    assert output.runs[0].labels == {"stripe size [MiB]": "4", "limit[s]": "60"}
    assert output.unused_columns == ["WRbwmax", "cpu [%]", "MPIIO read [MiB/s]", "seed"]


def test_a_title_that_ior_has_for_its_printout_is_still_a_tables_setting():
    assert parse_file("platform,WRbw\nbig,1\n").runs[0].labels == {"platform": "big"}


def test_what_a_data_frame_adds_to_a_summary_is_no_setting():
    text = "Unnamed: 0,file,Operation,Mean_MiB,StdDev.1,Mean_OPs\n0,a.log,write,8,1.5,2.5\n"
    (run,) = parse_file(text).runs
    assert (run.labels, run.phases[0].bw_mib_s) == ({}, 8)


def test_whole_numbers_saved_with_a_point():
    (run,) = parse_file("Operation,Mean(MiB),fPP,Test#,fsync\nwrite,8,1.0,0.0,1.0\n").runs
    assert run.options == {"filePerProc": "1", "fsync": "1"}


def test_the_mean_times_of_jubes_makers():
    (run,) = parse_file("api,RDbwmean,RDbmeans[s],WRbwmean,WRbmeans[s]\nPOSIX,2,4.0,1,8.0\n").runs
    assert [phase.total_s for phase in run.phases] == [8, 4]


@pytest.mark.parametrize("end", ["", ","])
def test_iors_rows_may_lack_their_last_two_columns(end):
    output = parse_file(re.sub(r",48,\d", end, IOR))
    phases = [phase for run in output.runs for phase in run.phases]
    assert [phase.total_s for phase in phases] == [202.6921, 3.0536, 202.6921]
    assert output.runs[0].tasks is None
    assert output.skipped == output.unused_columns == []


def test_iors_titles_may_lack_the_last_two():
    assert parse_file(IOR.replace(",numTasks,iter", "")) == parse_file(IOR)


def test_iors_csv_cut_anywhere_gives_only_true_rows():
    whole = parse_file(IOR).runs[0].phases
    for end in range(len(IOR)):
        runs = parse_file(IOR[:end]).runs
        phases = [phase for run in runs for phase in run.phases]
        assert phases == whole[: len(phases)], end
        assert all(run.tasks in (48, None) for run in runs), end


@pytest.mark.parametrize(("seconds", "segments"), [(61.44, 1), (614.4, 10), (45.0123, None)])
def test_the_segments_of_iors_csv_follow_from_the_bytes_moved(seconds, segments):
    row = f"write,100.0000,100,1,131072.0000,1024.0000,0,{seconds},0,{seconds:.4f},48,0\n"
    text = IOR.partition("write")[0] + row
    assert parse_file(text).runs[0].segments == segments
    blocks = parse_file(text.replace(",48,0", "")).runs[0].labels.get("blocks")
    assert blocks == (segments and str(48 * segments))


def test_a_quoted_cell_may_have_several_lines():
    runs = parse_file('note,WRbw\n"two\nlines",10\nplain,20\n').runs
    assert [(run.labels["note"], run.phases[0].bw_mib_s) for run in runs] == [
        ("two lines", 10),
        ("plain", 20),
    ]
