"""Made-up output in IOR's layout, and run directories that hold it. Nothing here was measured."""

import json

from iorig import registry
from iorig.model.manifest import Engine, Manifest, Settings, Site, Stack
from iorig.model.outcome import Allocation, Outcome
from iorig.model.plan import Configuration, Plan, Point
from iorig.model.rundir import RunDirectory
from iorig.results.measuring import Measurer
from iorig.system.units import GIB, MIB

FLAGS = Measurer(registry.programs(), [registry.studies()["placement"].reader]).flags
HEADER = (
    "access    bw(MiB/s)  IOPS       Latency(s)  block(KiB) xfer(KiB)  open(s)    wr/rd(s)   "
    "close(s)   total(s)   iter"
)
SUMMARY_HEADER = (
    "Operation   Max(MiB)   Min(MiB)  Mean(MiB)     StdDev    Mean(s) Test# #Tasks tPN reps fPP "
    "reord reordoff reordrand seed segcnt   blksiz    xsize aggs(MiB)   API RefNum"
)
BOTH = (("write", 4.0), ("read", 2.0))
OPEN_S, CLOSE_S = 0.001, 0.002


def cell(value):
    return f"{value:<10.{6 if value < 1 else 2 if value < 3600 else 0}f} "


def shown(size):
    if size < MIB:
        return f"{size} bytes"
    value, unit = (size / GIB, "GiB") if size >= GIB else (size / MIB, "MiB")
    return f"{value:.0f} {unit}" if value.is_integer() else f"{value:.2f} {unit}"


def ior_text(
    phases=BOTH,
    *,
    api="POSIX",
    api_version="",
    banner="IOR-3.3.0",
    flags="",
    nodes=1,
    tasks=2,
    transfer=MIB,
    block=MIB,
    segments=512,
    ordering="no tasks offsets",
    moved=None,
):
    """`phases` holds the access and the total seconds of each row."""
    expected = tasks * block * segments
    moved = expected if moved is None else moved
    keys = {
        "api": api,
        "apiVersion": api_version,
        "test filename": "/scratch/data",
        "access": "file-per-process" if "-F" in flags else "single-shared-file",
        "type": "independent",
        "segments": segments,
        "ordering in a file": "sequential",
        "ordering inter file": ordering,
        "nodes": nodes,
        "tasks": tasks,
        "clients per node": tasks // nodes,
        "repetitions": sum(access == phases[0][0] for access, _ in phases),
        "xfersize": shown(transfer),
        "blocksize": shown(block),
        "aggregate filesize": shown(expected),
    }
    lines = [
        f"{banner}: MPI Coordinated Test of Parallel I/O",
        "Began               : Mon Jan  1 00:00:00 2024",
        f"Command line        : ior -a {api} -t {transfer} -b {block} -s {segments} {flags}",
        "Machine             : Linux node1",
        *("TestID              : 0", "Path                : /scratch", "", "Options: "),
        *(f"{key:<20}: {value}" for key, value in keys.items()),
        *("", "Results: ", "", HEADER, "------    ---------  ----"),
    ]
    summary = {}
    for number, (access, total) in enumerate(phases):
        xfer = total - OPEN_S - CLOSE_S
        rate = moved / MIB / total
        values = (rate, moved / transfer / xfer, 0.5, block / 1024, transfer / 1024)
        cells = "".join(map(cell, (*values, OPEN_S, xfer, CLOSE_S, total)))
        lines.append(f"{access:<10}{cells}{number // 2:<4}")
        summary[access] = (
            f"{access:<9} {rate:10.2f} {rate:10.2f} {rate:10.2f}       0.00 {total:10.5f}     0 "
            f"{tasks:6} {tasks // nodes:3} {keys['repetitions']:4} "
            "  0     0        1         0    0 "
            f"{segments:6} {block:8} {transfer:8} {moved / MIB:9.1f} {api}      0"
        )
    lines += ["", "Summary of all tests:", SUMMARY_HEADER, *summary.values()]
    return "\n".join([*lines, "Finished            : Mon Jan  1 00:01:00 2024", ""])


def ior_json(*, command="ior -e", nested=True, tests=1, **dump_options):
    """Two tasks move 1,024 MiB: a write in 4 s and a read in 2 s."""
    results = [
        {
            "access": access,
            "bwMiB": 1024 / total,
            "blockKiB": 1024.0,
            "xferKiB": 1024.0,
            "openTime": OPEN_S,
            "wrRdTime": total - 0.5,
            "closeTime": CLOSE_S,
            "totalTime": total,
        }
        for access, total in BOTH
    ]
    results.append({"access": "remove", "totalTime": 0.1})
    test = {
        "TestID": 0,
        "Parameters": {"api": "POSIX", "fsync": 1, "transferSize": MIB, "blockSize": MIB},
        "Options": {"api": "POSIX", "segments": 512, "nodes": 1, "tasks": 2, "xfersize": "1 MiB"},
        "Results": [results] if nested else results,
    }
    document = {"Version": "3.3.0", "Command line": "COMMAND", "tests": [test] * tests}
    # IOR does not escape its strings.
    return json.dumps(document, **{"indent": 2, **dump_options}).replace("COMMAND", command) + "\n"


class SampleRun:
    """A run directory, filled launch by launch."""

    def __init__(
        self, path, *, arms=("POSIX",), points=1, rounds=1, parameters=None, asked=None, **machine
    ):
        parameters = parameters or {}
        sizes = {"nodes": 1, "tasks": 2, "block_bytes": MIB, "segments": 512}
        asked = {"command": "ior", **sizes, **(asked or {})}
        configurations = [
            Configuration(arm=arm, api=arm, parameters=parameters, **asked) for arm in arms
        ]
        plan = Plan(
            points=[
                Point(values={"p": str(each)}, baseline=arms[0], configurations=configurations)
                for each in range(points)
            ],
            columns=list(parameters),
        )
        engine = Engine(kind="ior", path="/ior", sha256="", apis=list(arms), pdi_runtime="1.10.0")
        manifest = Manifest(
            iorig_version="0",
            created="2024-01-01T00:00:00+00:00",
            recipe="sample",
            site=Site(name="local"),
            settings=Settings(rounds=rounds),
            stack=Stack(engine=engine, scratch="/scratch", filesystem="xfs", mount_point="/"),
        )
        path.mkdir(exist_ok=True)
        self.directory = RunDirectory(path)
        self.directory.save(manifest, plan)
        machine = {"cpus_per_node": 64, "memory_bytes": 256 * GIB, "filesystem": "ext4", **machine}
        self.directory.save_allocation(
            Allocation(id="a", started="", host="h", nodes=["h"], data_root="/d", **machine)
        )

    def launch(self, stdout, *, stderr="", point=0, round=1, attempt=1, arm=0, **outcome):
        """`state=None` is a launch that was interrupted."""
        folder = self.directory.launch_folder(point, round, attempt, arm)
        folder.mkdir(parents=True)
        (folder / "stdout").write_text(stdout)
        (folder / "stderr").write_text(stderr)
        outcome = {"state": "done", "allocation": "a", **outcome}
        if outcome["state"]:
            self.directory.save_outcome(folder, Outcome(**outcome))
        return self


def is_valid(row):
    return not any(FLAGS[code].invalidates for code in row.flags)


def counts_in_verdict(row):
    return not any(FLAGS[code].excludes for code in row.flags)
