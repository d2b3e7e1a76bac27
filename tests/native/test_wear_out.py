"""iorig-bench's time limit with wear-out, and the status file."""

import re

import pytest

# Rank 1 takes twice as long for a write, and no rank can make 1,000 in a second.
UNEVEN = [
    "sh",
    "-c",
    'exec strace -qq -o /dev/null -e "inject=write:delay_exit=$((5000 << OMPI_COMM_WORLD_RANK))" '
    '"$@"',
    "sh",
]
STATUS = "-k -O stoneWallingStatusFile=count"


def summary(output):
    return output.split("Summary of all tests:")[1].splitlines()[2].split()


@pytest.mark.parametrize("flags", ["-t 47008 -b 47008", "-t 4k -b 4k -F -z"])
def test_all_catch_up_and_a_later_read_takes_as_much(engine, nodes_of, tmp_path, flags):
    size = 4096 if "-z" in flags else 47008
    flags += " -s 1000 -G 7 -C -Q 1"
    written = engine(
        f"{flags} -w -D 1 -O STONEWALLINGWEAROUT=1 {STATUS}", tasks=2, under=UNEVEN
    ).stdout
    fewest, most = map(int, re.search(r"pairs accessed min: (\d+) max: (\d+) --", written).groups())
    assert fewest < most < 1000
    assert (tmp_path / "count").read_text() == str(most)
    assert f"bytes moved = {2 * most * size}." in written
    seconds, rate = map(float, summary(written)[10:12])
    assert 1 <= seconds < float(summary(written)[9])
    assert rate * seconds == pytest.approx((fewest + most) * size / 2**20, rel=0.02, abs=0.02)

    read = engine(f"{flags} -r -W {STATUS}", tasks=2, under=nodes_of(1)).stdout
    assert f"bytes moved = {2 * most * size}." in read
    assert summary(read)[10:12] == ["NA", "NA"]


@pytest.mark.parametrize("count", ["", "0", "-1", "5", "many"])
def test_a_status_that_cannot_be_right_is_refused(engine, tmp_path, count):
    (tmp_path / "count").write_text(count)
    assert "could not read a count" in engine(f"-t 8 -b 32 -r {STATUS}", status=2).stderr
