"""A live launch is read as IOR prints it. Only `import` guesses at tables."""

import pytest
from results.samples import SampleRun, ior_json

from iorig.tools.runs import read_results

TITLES = (
    "access,bw(MiB/s),IOPS,Latency,block(KiB),xfer(KiB),open(s),wr/rd(s),close(s),total(s),"
    "numTasks,iter"
)


def ior_csv(*totals):
    """Two tasks move 1,024 MiB."""
    rows = [
        f"{access},{1024 / total:.4f},{1024 / total:.4f},0.0010,1024.0000,1024.0000,0.0000,"
        f"{total:.4f},0.0000,{total:.4f},2,{number // 2}"
        for number, (access, total) in enumerate(zip(("write", "read") * 2, totals, strict=False))
    ]
    return "\n".join([TITLES, *rows, "remove,,,,,,,,,0.1000,2,0", ""])


def measured(tmp_path, printed):
    return read_results(SampleRun(tmp_path).launch(printed).directory).measurements


@pytest.mark.parametrize("printed", [ior_csv(4, 2), ior_json()], ids=["CSV", "JSON"])
def test_iors_own_formats_are_read(tmp_path, printed):
    assert [
        (each.operation, each.values["bw_mib_s"], each.tasks, each.transfer_bytes, each.segments)
        for each in measured(tmp_path, printed)
    ] == [("write", 256, 2, 1 << 20, 512), ("read", 512, 2, 1 << 20, 512)]


def test_the_rounding_of_a_short_phase_is_not_taken_for_missing_bytes(tmp_path):
    found = measured(tmp_path, ior_csv(0.01234, 0.01236, 0.02004, 0.02006))
    assert [each.repetition for each in found] == [1, 1, 2, 2]
    assert not any("missing-bytes" in each.flags for each in found)


def test_a_table_that_something_else_printed_is_no_result(tmp_path):
    assert measured(tmp_path, "nodes;write bandwidth [MB/s]\n1;250,5\n") == []
