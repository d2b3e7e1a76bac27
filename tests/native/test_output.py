"""The text output, against IOR 3.3.0's own and against its arithmetic."""

import re
import statistics
from importlib.metadata import version

import pytest


def rows(text, access):
    return [line.split() for line in text.splitlines() if line.startswith(f"{access} ")]


def outline(text):
    """Fixed text as it is, and for a row of numbers where each cell starts or ends."""
    table, summary = text[: text.index("Finished")].split("Summary of all tests:")
    shapes = []
    for part, edge in ((table.split("\n", 1)[1], re.Match.start), (summary, re.Match.end)):
        for line in part.splitlines():
            if line.startswith(("write", "read", "remove")):
                shapes.append([edge(cell) for cell in re.finditer(r"\S+", line)][:22])
            else:
                shapes.append(line[:22] if line[20:22] == ": " else re.sub(r"[\d.]+", "0", line))
    return shapes


@pytest.mark.parametrize(
    ("name", "flags"),
    [("v3.3.0-posix-shared.txt", ""), ("v3.3.0-mpiio-shared.txt", "-a MPIIO -C -e")],
)
def test_the_layout_is_that_of_ior(engine, corpus, name, flags):
    assert outline(engine(flags).stdout) == outline((corpus / "ior" / name).read_text())


def test_the_header_says_what_was_run(engine, nodes_of, tmp_path):
    output = engine("-a pdi -t 512k -b 1536k -s 2 -F -z", tasks=3, under=nodes_of(2)).stdout
    assert output.startswith(
        f"iorig-bench-{version('iorig')}: MPI Coordinated Test of Parallel I/O\n"
    )
    assert dict(re.findall(r"^(.{1,20}?) *: (.*)$", output, re.MULTILINE)).items() >= {
        ("Path", str(tmp_path.resolve())),
        ("api", "PDI"),
        ("apiVersion", "PDI stand-in"),
        ("access", "file-per-process"),
        ("ordering in a file", "random"),
        ("nodes", "2"),
        ("tasks", "3"),
        ("clients per node", "2"),
        ("xfersize", "524288 bytes"),
        ("blocksize", "1.50 MiB"),
        ("aggregate filesize", "9 MiB"),
    }


@pytest.mark.parametrize("access", ["write", "read"])
def test_the_figures_follow_from_each_other(engine, access):
    output = engine("-t 1k -b 1m -s 4 -i 3 -g", tasks=2).stdout
    *results, summary = ([float(cell) for cell in row[1:10]] for row in rows(output, access))
    assert len(results) == 3
    for bandwidth, iops, latency, block, transfer, opening, moving, closing, total in results:
        assert (block, transfer) == (1024, 1)
        assert bandwidth == pytest.approx(8 / total, rel=0.01)
        assert iops == pytest.approx(8192 / moving, rel=0.01)
        assert latency <= moving / 1024 * 1.01 + 1e-6
        assert opening + moving + closing <= total * 1.02 + 3e-6
    rates = [result[0] for result in results]
    expected = [max(rates), min(rates), statistics.mean(rates), statistics.pstdev(rates)]
    assert summary[:4] == pytest.approx(expected, abs=0.51)
    assert summary[4] == pytest.approx(summary[0] * 1024, rel=0.01)
    assert summary[8] == pytest.approx(statistics.mean(r[8] for r in results), rel=0.01, abs=1e-5)


def test_the_slowest_rank_and_its_fsync_count_as_transfer_time(engine):
    delay = "strace -qq -o /dev/null -e inject=fsync:delay_exit=300000"
    on_rank_1 = f'[ "$OMPI_COMM_WORLD_RANK" = 1 ] && exec {delay} "$@"; exec "$@"'
    output = engine("-t 8 -b 8 -w -e", tasks=2, under=["sh", "-c", on_rank_1, "sh"]).stdout
    assert float(rows(output, "write")[0][7]) >= 0.3


def test_checking_alone_reads_but_has_no_summary_row(engine):
    output = engine("-w -R -k").stdout
    assert [len(rows(output, access)) for access in ("write", "read", "remove")] == [2, 1, 0]
    assert "Max Read" not in output
