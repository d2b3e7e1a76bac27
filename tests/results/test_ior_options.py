import re

import pytest
from results.samples import ior_json, ior_text

from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.records import Notice


def options(flags="", **settings):
    (run,) = parse_output(ior_text(flags=flags, **settings)).runs
    return run.options


@pytest.mark.parametrize(
    ("api", "old", "new", "name", "value"),
    [
        ("MPIIO", "-V", "--mpiio.useFileView", "useFileView", "1"),
        ("mpiio", "-V", "-O mpiio.useFileView=1", "useFileView", "1"),
        ("MPIIO", "-p", "--mpiio.preallocate", "preallocate", "1"),
        ("NCMPI", "-U h", "--ncmpi.hintsFileName=h", "hintsFileName", "h"),
        ("HDF5", "-J 4096", "--hdf5.setAlignment 4k", "setAlignment", "4096"),
        ("HDF5", "-n -H", "--hdf5.noFill --hdf5.showHints", "noFill", "1"),
        ("POSIX", "-B", "--posix.odirect", "directIO", "1"),
        ("AIO", "-O useO_DIRECT=1", "--posix.odirect", "directIO", "1"),
        ("PDI", "--pdi.odirect", "--pdi.odirect", "directIO", "1"),
        (
            "POSIX",
            "-O lustreStripeCount=-1",
            "--posix.lustre.stripecount -1",
            "lustreStripeCount",
            "-1",
        ),
        ("POSIX", "-l o", "--dataPacketType=offset", "dataPacketType", "offset"),
    ],
)
def test_both_releases_give_the_same_options(api, old, new, name, value):
    found = options(new, api=api, banner="IOR-4.0.0")
    assert found == options(old, api=api)
    assert found[name] == value


def test_collective_is_read_from_the_command_where_nothing_else_says():
    text = re.sub("(?m)^(type|access +:).*", "", ior_text(api="MPIIO", flags="--collective"))
    assert parse_output(text).runs[0].options["collective"] == "1"


@pytest.mark.parametrize(
    ("api", "flags"),
    [
        ("HDF5", "--mpiio.useFileView"),
        ("MPIIO", "--posix.odirect --hdf5.setAlignment=1m"),
        ("PDI", "--posix.odirect"),
        ("POSIX", "--pdi.odirect"),
    ],
)
def test_a_modules_option_counts_only_for_its_api(api, flags):
    assert options(flags, api=api) == options(api=api)


PRINTED = "stonewallingTime    : 45\nstoneWallingWearOut : 1\n\nResults"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (ior_text(), ("0", "0")),
        (ior_text(flags="-D 45"), ("45", "0")),
        (ior_text(flags="-O deadlineForStonewalling=45, stoneWallingWearOut = 1"), ("45", "1")),
        (ior_text(flags="-f script").replace("\nResults", PRINTED), ("45", "1")),
        (
            ior_text(flags="-f s").replace("\nResults", "\tUsing stonewalling = 45 second(s)\n"),
            ("45", "0"),
        ),
        (
            ior_json().replace('"fsync"', '"deadlineForStonewall": 45, "stoneWallingWearOut"'),
            ("45", "1"),
        ),
        ("Operation Mean(MiB) Stonewall(s) reps\nwrite 100 45.01 1\n", ("45", "1")),
    ],
    ids=range(7),
)
def test_a_time_limit_is_read_from_any_form_of_output(text, limit):
    found = parse_output(text).runs[0].options
    assert (found["deadlineForStonewalling"], found["stoneWallingWearOut"]) == limit


def test_a_sync_after_the_run_belongs_to_that_run():
    write, read = ior_text([("write", 4.0)], api="HDF5"), ior_text([("read", 2.0)], api="HDF5")
    runs = parse_output(f"{write}Synced afterwards   : 0.012345 s\n{read}").runs
    assert [(run.sync_s, run.options["fsync"]) for run in runs] == [(0.012345, "1"), (None, "0")]


def test_the_rank_layout_is_read():
    text = ior_text().replace("nodes ", "rank layout         : block and cyclic\nnodes ")
    assert parse_output(text).runs[0].rank_layout == "block and cyclic"


def test_a_flag_that_ior_refused_was_not_in_force():
    runs = parse_output(f"{ior_text()}Error invalid argument: -V\n{ior_text(flags='-V')}").runs
    assert [run.notices for run in runs] == [Notice.NONE, Notice.FLAG_RESET]
