"""What a column holds, judging by its title: `RDbw[MiB]`, `open(s)`, `Max Write [MB/s]`."""

import re
import unicodedata
from dataclasses import dataclass

from iorig.errors import InputError
from iorig.units import GIB, KIB, MIB

LABEL = "label"
IGNORED = "ignored"
MEASURES = ("bw_mib_s", "iops", "open_s", "xfer_s", "close_s", "total_s")
SIZES = ("transfer_bytes", "block_bytes")
COUNTS = ("nodes", "tasks", "taskspernode", "segments", "iteration")

_FIELDS = {
    name: field
    for field, names in {
        "access": "access operation",
        "api": "api",
        "nodes": "nodes numnodes nnodes",
        "tasks": "tasks numtasks ntasks clients totalclients",
        "taskspernode": "taskspernode clientspernode tpn ppn",
        "segments": "segments segmentcount segcnt",
        "iteration": "iter iteration",
        "transfer_bytes": "xfer xfersize xsize transfer transfersize",
        "block_bytes": "block blocksize blksiz",
        "bw_mib_s": "bw bandwidth throughput",
        "iops": "iops",
        "open_s": "open opentime",
        "xfer_s": "wrrd wr rd wrrdtime xfertime",
        "close_s": "close closetime",
        "total_s": "total totaltime",
        IGNORED: "latency starttime stoptime endtime date testfn testfile testfilename jobid",
    }.items()
    for name in names.split()
}
_BYTES = {"b": 1, "byte": 1, "bytes": 1, "kib": KIB, "mib": MIB, "gib": GIB}
_RATES = {
    unit + per: size / MIB
    for unit, size in {**_BYTES, "kb": 10**3, "mb": 10**6, "gb": 10**9}.items()
    for per in ("", "/s", "/sec")
}
_SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "\u03bcs": 1e-6}
_ACCESSES = {"write": "write", "wr": "write", "read": "read", "rd": "read"}
_RANKS = {"": 0, "mean": 1, "avg": 1, "max": 2}
_STATISTIC = "mean|avg|max|min|stddev|std"
_UNIT = re.compile(r"[(\[]([^()\[\]]*)[)\]]?$")
_NAME = re.compile(
    rf"({_STATISTIC})?(write|read|wr|rd)?({_STATISTIC})?(.*?)(write|read)?({_STATISTIC})?"
)
_LONGEST = 200


@dataclass(frozen=True)
class Column:
    title: str
    field: str
    access: str = ""
    """Empty when it holds for the whole row."""
    scale: float = 1.0
    rank: int = 0
    """Among columns for one field the lowest is used: a plain value, a mean, then a maximum."""
    unknown_unit: str = ""

    def check(self) -> None:
        if self.unknown_unit:
            raise InputError(
                f"the column {self.title!r} has the unknown unit {self.unknown_unit!r}. "
                "Use MiB/s for bandwidth, s for times, and KiB or bytes for sizes."
            )


def read_title(title: str) -> Column:
    title = title.strip()
    lower = unicodedata.normalize("NFKC", title[:_LONGEST]).lower()
    bracket = _UNIT.search(lower)
    unit = bracket[1].replace(" ", "") if bracket else ""
    name = re.sub(r"[\W_]", "", lower[: bracket.start()] if bracket else lower)
    field, access, statistic = _read_name(name.removesuffix("last"), unit)
    if not field:
        # Only what was set may tell points apart: not what was measured, nor JUBE's numbering.
        is_setting = name and not unit and not title.startswith(("RD", "WR", "jube_"))
        return Column(title, LABEL if is_setting else IGNORED)
    if statistic not in _RANKS:
        return Column(title, IGNORED)
    if field == "transfer_bytes" and unit in _SECONDS:
        field = "xfer_s"
    units: dict[str, float] = {}
    if field == "bw_mib_s":
        units = _RATES
    elif field.endswith("_s"):
        units = _SECONDS
    elif field in SIZES:
        units = dict(_BYTES)
    unknown = unit if units and unit not in units else ""
    return Column(title, field, access, units.get(unit, 1.0), _RANKS[statistic], unknown)


def _read_name(name: str, unit: str) -> tuple[str, str, str]:
    """The field, the access and the statistic."""
    match = _NAME.fullmatch(name)
    if name in _FIELDS or not match:
        return _FIELDS.get(name, ""), "", ""
    access = _ACCESSES.get(match[2] or match[5], "")
    statistic = match[1] or match[3] or match[6] or ""
    if access and not match[4]:
        is_rate = unit in _RATES or (statistic and not unit)
        return "bw_mib_s" if is_rate else "", access, statistic
    return _FIELDS.get(match[4], ""), access, statistic
