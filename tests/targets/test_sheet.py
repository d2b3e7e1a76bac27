"""The targets file: each way of writing it gives the right value, or says what to correct."""

import pytest

from iorig.model.errors import InputError
from iorig.tools.targets.sheet import read_targets

TITLES = "workload,operation,at_least\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "targets.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_targets(file)

    return read


def per_second(targets):
    return [pytest.approx(each.at_least * each.unit.size) for each in targets]


@pytest.mark.parametrize(
    ("written", "rate", "unit"),
    [
        ("40 GB/s", 40e9, "GB/s"),
        ("40GiB/s", 40 * 2**30, "GiB/s"),
        ("40 Gb/s", 5e9, "Gbit/s"),
        ("40 Gbps", 5e9, "Gbit/s"),
        ("40 gbit/s", 5e9, "Gbit/s"),
        ("40 GBps", 40e9, "GB/s"),
        ("1.2 TByte/sec", 1.2e12, "TB/s"),
        ("800 MB per second", 800e6, "MB/s"),
        ("500 kB/s", 500e3, "kB/s"),
        ("500 KiB/s", 512e3, "KiB/s"),
        ("\u2265 40 GB/s", 40e9, "GB/s"),
        ("1,5 GB/s", 1.5e9, "GB/s"),
        ("1.125 GB/s", 1.125e9, "GB/s"),
        ("1,500.5 MB/s", 1500.5e6, "MB/s"),
        ("12\u00a0500 MB/s", 12.5e9, "MB/s"),
        ("50000/s", 50e3, "ops/s"),
        ("50,000 ops/s", 50e3, "ops/s"),
        ("1,500,000 IOPS", 1.5e6, "IOPS"),
        ("50'000 files/s", 50e3, "ops/s"),
        ("5E+04 creates per second", 50e3, "ops/s"),
        ("50 kIOPS", 50e3, "kIOPS"),
        ("50k/s", 50e3, "kops/s"),
        ("1.5 million IOPS", 1.5e6, "MIOPS"),
    ],
)
def test_a_rate_is_read_in_its_own_unit(read, written, rate, unit):
    (target,) = read(f'{TITLES}stream,write,"{written}"\n')
    assert ([rate], target.unit.name) == (per_second([target]), unit)


@pytest.mark.parametrize(
    "content",
    [
        TITLES + "stream,write,1.5 GB/s\nfiles,create,50000/s",
        TITLES + 'stream,write,"1,5 GB/s"\nfiles,create,"50,000 ops/s"\n',
        "\ufeffWorkload;Operation;At least\r\nstream;write;1,5 GB/s\r\nfiles;create;50.000/s\r\n",
        "Tender 7,,\n,,\n"
        + TITLES
        + "\nstream,write,1.5 GB/s\n,,\nfiles,create,50000/s\nTotal,,7\nSigned,,",
        "at_least\tunit\tworkload\toperation\n1.5\tGB/s\tstream\twrite\n50\tkIOPS\tfiles\tcreate\n",
        "workload,operation,Minimum [GB/s]\nstream,write,1.5\nfiles,create,50000/s\n",
        "workload,operation,at least in MB/s\rstream,write,1500\r"
        "workload,operation,at_least (1/s)\rfiles,create,50000\r",
        ',workload,operation,at_least,"see\nclause"\n,stream,write,1.5 GB/s,"4,\n5"\n'
        ",files,create,50000/s\n",
        "| workload | operation | at_least |\n|---|---|---|\n| stream | write | 1.5 GB/s |\n"
        "| files | create | 50000/s |\n",
    ],
)
def test_the_layout_makes_no_difference(read, content):
    targets = read(content)
    assert [(each.workload, each.operation) for each in targets] == [
        ("stream", "write"),
        ("files", "create"),
    ]
    assert per_second(targets) == [1.5e9, 50e3]


def test_a_column_of_three_decimals_has_no_thousands(read):
    rows = "stream;write;0,125 GB/s\nfiles;create;500,000/s\n"
    assert per_second(read(TITLES.replace(",", ";") + rows)) == [125e6, 500]


@pytest.mark.parametrize(
    "text",
    [
        TITLES + 'stream,write,"1,200 MB/s"\nfiles,create,"50,000/s"\n',
        TITLES.replace(",", ";") + "stream;write;1.200 MB/s\nfiles;create;50.000/s\n",
    ],
)
def test_thousands_of_operations_show_what_the_mark_is(read, text):
    assert per_second(read(text)) == [1200e6, 50e3]


def test_nodes_may_be_left_empty_and_a_workload_merged(read):
    rows = "stream,write,1 GB/s,\n,read,2 GB/s,max\nfiles,stat,9/s,4E+00\n,create,9/s,1 node\n"
    targets = read("workload,operation,at_least,Nodes\n" + rows)
    assert [(each.workload, each.nodes, each.line) for each in targets] == [
        ("stream", None, 2),
        ("stream", None, 3),
        ("files", 4, 4),
        ("files", 1, 5),
    ]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ('stream,write,"1,500 GB/s"', "1,500 may have decimals or thousands. Write 1500 or 1.50,"),
        ("stream,write,12.500 MB/s", "12.500 may have decimals or thousands"),
        ("files,create,50.000/s", "50.000 may have decimals or thousands"),
        ("stream,write,1,5 GB/s", "Put quotes around"),
        ("stream,write,40 gb/s", "GB/s (bytes, in powers of 1000), GiB/s"),
        ("stream,write,40 KB/s", "kB/s (bytes, in powers of 1000), KiB/s"),
        ("stream,write,40 GB", "'40 GB' is in no known unit"),
        ("stream,write,40-50 GB/s", "is in no known unit"),
        ("stream,write,40 50 GB/s", "is in no known unit"),
        ("stream,write,40", "'40' has no unit"),
        ("stream,write,<40 GB/s", "is no rate"),
        ("stream,write,tbd", "'tbd' is no rate"),
        ("stream,write,0 GB/s", "no number above 0"),
        ("stream,write,-4 GB/s", "no number above 0"),
        ("stream,write,1e999 GB/s", "no number above 0"),
        ("stream,write,", "has no at_least"),
        ("stream;write;40 GB/s", "has no operation"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_line(read, row, said):
    with pytest.raises(InputError, match=r"targets\.csv: line 2") as refusal:
        read(TITLES + row)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "no line has the titles"),
        (TITLES, "no targets"),
        (TITLES.encode("utf-16"), "Save it as CSV in UTF-8"),
        ("stream,read,9 GB/s\n" + TITLES + "stream,write,4 GB/s", "line 1 is above the titles"),
        ("workload,operation,at_least,unit\nstream,write,4 GB/s,GiB/s", "Keep only one"),
        ("workload,operation,minimum,target\nstream,write,4 GB/s,5 GB/s", "could each be"),
        ("workload,operation,at_least,nodes\nstream,write,4 GB/s,1.5", "nodes is '1.5'"),
        ("workload,operation,at_least,nodes\nstream,write,4 GB/s,1\n,read,4 GB/s,", "as above"),
        (TITLES[:-1] + ',note\nstream,write,4 GB/s,"a\nstream,read,4 GB/s,', "quote"),
        (TITLES + "stream,write,4 GB/s\n" * 1001, "the limit is 1,000"),
        (TITLES + "\n" * 2**20, "the limit of 1 MiB"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_doubtful_file_is_refused(read, content, said):
    with pytest.raises(InputError, match=said):
        read(content)
